"""Finds and deletes the pages of an index that takedown rules cover."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from elasticsearch import Elasticsearch
from elasticsearch.helpers import ScanError, scan

from indexer.common.backoff import Backoff
from indexer.common.errors import IncompleteIndexError, SinkError
from indexer.common.takedowns import Rule, Takedowns
from indexer.servers.elasticsearch.connection import reason
from indexer.servers.elasticsearch.counting import refresh_whole
from indexer.servers.elasticsearch.takedown_log import append_entry, current_takedowns
from indexer.servers.removal.candidates import HOST, URL, Candidates
from indexer.servers.removal.holder import PAGES_A_REQUEST, Holder, Page

logger = logging.getLogger(__name__)

_CONFLICT, _BUSY = 409, 429


@dataclass
class IndexHolder(Holder):
    client: Elasticsearch
    name: str

    def rules(self) -> Takedowns:
        return current_takedowns(self.client, self.name)

    def change(self, added: Sequence[Rule] = (), lifted: Sequence[Rule] = ()) -> None:
        if added or lifted:
            append_entry(self.client, self.name, added, lifted)

    def refresh(self) -> None:
        refresh_whole(self.client, self.name)

    def pages(self, wanted: Sequence[Candidates]) -> Iterator[Page]:
        hostless = {"bool": {"filter": _exists(URL), "must_not": _exists(f"{HOST}.raw")}}
        request = {"query": _any(hostless, *map(_query, wanted)), "_source": [URL], "version": True}
        try:
            for hit in scan(self.client, request, index=self.name, size=PAGES_A_REQUEST):
                url = hit.get("_source", {}).get(URL)
                if isinstance(url, str):
                    yield Page(hit["_id"], url, hit["_version"], hit.get("_routing"))
        except ScanError:
            raise IncompleteIndexError(
                f"Not all index shards of '{self.name}' have answered. See the cluster's health."
            ) from None

    def delete(self, pages: Sequence[Page]) -> None:
        backoff = Backoff()
        while pages:
            answer = self.client.bulk(index=self.name, operations=list(map(_deletion, pages)))
            again, cause = [], ""
            for page, item in zip(pages, answer["items"], strict=True):
                status, error = item["delete"]["status"], item["delete"].get("error")
                if not error:
                    continue
                cause = (
                    f"The index '{self.name}' refuses to delete pages ({reason(status, error)})."
                )
                if status not in (_CONFLICT, _BUSY) and status < 500:
                    raise SinkError(cause)
                again.append(page._replace(version=None) if status == _CONFLICT else page)
            if (pages := again) and not backoff.wait():
                raise SinkError(backoff.gave_up(cause))

    def adopt(self, takedowns: Takedowns) -> None:
        """Stores those of another index's rules that it lacks, and applies them."""
        if lacking := takedowns.without(self.rules()):
            self.change(list(lacking))
            count = f"{self.sweep(lacking):,}"
            logger.info(
                "Gave '%s' the takedown rules that it lacked: %d. Pages deleted: %s.",
                *(self.name, len(lacking), count),
            )


def _deletion(page: Page) -> dict[str, Any]:
    action: dict[str, Any] = {"_id": page.id}
    if page.routing:
        action["routing"] = page.routing
    # A deletion would raise the version, and so keep the same capture out after a lift.
    if page.version is not None:
        action |= {"version": page.version, "version_type": "external_gte"}
    return {"delete": action}


def _query(wanted: Candidates) -> dict[str, Any]:
    hosts = {f"{HOST}.raw": wanted.hosts, f"{HOST}.domains": wanted.domains}
    parts = [_any(*({"terms": {field: names}} for field, names in hosts.items() if names))]
    for name, pattern in wanted.patterns.items():
        field = f"{name}.raw"
        parts.append(_any({"regexp": {field: pattern}}, {"bool": {"must_not": _exists(field)}}))
    return {"bool": {"filter": parts}}


def _any(*queries: object) -> dict[str, Any]:
    return {"bool": {"should": list(queries)}}


def _exists(field: str) -> dict[str, Any]:
    return {"exists": {"field": field}}
