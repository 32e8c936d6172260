"""A gRPC service as an enricher. Decides whether a failure is a document's or the service's."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from indexer.common.backoff import Backoff
from indexer.common.errors import EnricherError, SetupError
from indexer.document.document import Flat
from indexer.document.protobuf import to_message
from indexer.enrich.enricher import Description, Enricher, Outcome, Reject
from indexer.enrich.options import EnrichOptions
from indexer.enrich.remote.instance import BrokeOff, Failure, Refused, Unavailable
from indexer.enrich.remote.instances import Instances, Service, find_service, in_words
from indexer.enrich.remote.messages import outcome_in

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 60
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 10.0
MAX_REJECTED_IN_A_ROW = 500
MAX_BROKEN_IN_A_ROW = 10

# Servers take 4 MiB unless they are told otherwise.
_REQUEST_BYTES = 4_000_000
_TRIES_ALONE = 2
# Fewer could be chance.
_TRIES_TO_SUSPECT = 4
_CHECK_TLS = "with TLS, and that `enrich_ca_file` and `enrich_cert_file` fit it"
_TEST_TEXT = "This page tests whether the service is working."
_TEST_PAGE = {
    "uuid": "00000000-0000-0000-0000-000000000000",
    "warc_target_uri": "http://warcdex.invalid/",
    "warc_target_hostname": "warcdex.invalid",
    "lang": "en",
    "title": "Test page",
    "body": _TEST_TEXT,
    "body_length": len(_TEST_TEXT),
    "full_body": _TEST_TEXT,
    "html": f"<title>Test page</title><p>{_TEST_TEXT}</p>",
}
"""A service that answers this after a failure is working, so the documents were the cause."""


def open_service(name: str, options: EnrichOptions) -> Enricher:
    service = find_service(name, options)
    return ServiceEnricher(_description_of(service), service, options.enrich_retries)


def _description_of(service: Service) -> Description:
    found: dict[Description, str] = {}
    problem = (
        f"Consul at {service.agent} lists no healthy instance of {service.place}. Check the name, "
        "that the service is running, and that CONSUL_HTTP_TOKEN may read it and its node."
    )
    for address in service.addresses():
        with closing(service.instance(address)) as instance:
            try:
                description = instance.describe()
                if description.name == service.name:  # It may be any other gRPC server.
                    with suppress(Refused):
                        instance.enrich([])
                found[description] = address
            except Failure as failure:
                tls = _CHECK_TLS if service.tls else "without TLS"
                problem = (
                    f"{service.name} {service.failure_at(address, failure)}. Check that it is "
                    f"running there, {tls}."
                )
    if len(found) > 1:
        kinds = " and ".join(f"{address} is {in_words(each)}" for each, address in found.items())
        raise SetupError(f"The instances of {service.name} differ: {kinds}. Keep one kind.")
    if not found:
        raise SetupError(problem)
    return next(iter(found))


@dataclass
class ServiceEnricher:
    description: Description
    service: Service
    retries: int | None
    _rejected_in_a_row: int = field(default=0, init=False)
    _broken_in_a_row: int = field(default=0, init=False)
    _warned: bool = field(default=False, init=False)

    def start(self, threads: int) -> None:
        self._instances = Instances(self.service, self.description)

    def enrich(self, documents: list[Flat]) -> list[Outcome]:
        requests = _requests(list(map(to_message, documents)))
        outcomes = [outcome for request in requests for outcome in self._together(request)]
        self._stop_if_all_fail(outcomes)
        return outcomes

    def _together(self, documents: list[Any]) -> list[Outcome]:
        if len(documents) > 1:
            try:
                return self._ask(documents)
            except Refused:
                logger.debug("%s refused a batch.", self.service.name, exc_info=True)
            except BrokeOff as failure:
                if not self._warned:
                    self._warned = True
                    logger.warning("%s %s. The batch is taken singly.", self.service.name, failure)
        return list(map(self._alone, documents))

    def _alone(self, document: Any) -> Outcome:
        """The second try goes to another instance, if there is one."""
        for _ in range(_TRIES_ALONE):
            try:
                return self._ask([document])[0]
            except (Refused, BrokeOff) as error:
                logger.debug("%s failed on a single document.", self.service.name, exc_info=True)
                failure = error
        if isinstance(failure, BrokeOff):
            self._broken_in_a_row += 1
            if self._broken_in_a_row >= MAX_BROKEN_IN_A_ROW:
                raise EnricherError(
                    f"For {self._broken_in_a_row} pages in a row, {self.service.name} {failure}. "
                    "Repair it, or give it more time."
                )
        return Reject(f"it {failure}")

    def _ask(self, documents: list[Any]) -> list[Outcome]:
        """Raises Refused or BrokeOff, the latter only once the service is working again."""
        backoff = self._backoff()
        try:
            outcomes = backoff.retry(lambda: self._call(documents), Unavailable)
        except BrokeOff as failure:
            self._await_recovery(failure)
            raise
        except Unavailable as failure:
            if backoff.failures >= _TRIES_TO_SUSPECT and self._answers():
                raise BrokeOff(str(failure)) from None
            raise EnricherError(f"{self.service.name} {failure}.") from None
        self._broken_in_a_row = 0
        return outcomes

    def _call(self, documents: Sequence[Any]) -> list[Outcome]:
        pairs = zip(self._instances.enrich(documents), documents, strict=True)
        return [outcome_in(result, sent, self.description) for result, sent in pairs]

    def _test(self) -> Outcome:
        page = to_message(self.description.input_from(_TEST_PAGE))
        try:
            return self._call([page])[0]
        except Refused as failure:
            return Reject(f"it {failure}")

    def _answers(self) -> bool:
        with suppress(Failure):
            self._test()
            return True
        return False

    def _await_recovery(self, cause: BrokeOff) -> None:
        try:
            self._backoff().retry(self._test, Failure)
        except Failure as failure:
            raise EnricherError(
                f"{self.service.name} {cause}, and has not recovered: it {failure}. If a page "
                "brings it down each time, have it restarted automatically, and that page will go "
                "to the failure log."
            ) from None

    def _backoff(self) -> Backoff:
        return Backoff(PATIENCE_SECONDS, self.retries, None, FIRST_PAUSE, LONGEST_PAUSE)

    def _stop_if_all_fail(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            rejected = isinstance(outcome, Reject)
            self._rejected_in_a_row = self._rejected_in_a_row + 1 if rejected else 0
        if self._rejected_in_a_row < MAX_REJECTED_IN_A_ROW:
            return
        # A service that is down shows at the next call.
        with suppress(Failure):
            if isinstance(test := self._test(), Reject):
                raise EnricherError(
                    f"{self.service.name} has failed {self._rejected_in_a_row:,} pages in a row, "
                    f"and a test page: {test.reason.rstrip('.')}. Repair it."
                )
            self._rejected_in_a_row = 0


def _requests(documents: list[Any]) -> Iterator[list[Any]]:
    """A document that is larger than a request should be goes alone."""
    request: list[Any] = []
    size = 0
    for document in documents:
        size += (own := document.ByteSize())
        if request and size > _REQUEST_BYTES:
            yield request
            request, size = [], own
        request.append(document)
    if request:
        yield request
