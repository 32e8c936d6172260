"""The task that gives a shard's revisits their documents. It never reads the shard itself."""

import logging
import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from indexer.cluster.parcel import Parcel
from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.errors import InputError
from indexer.common.takedowns import Takedowns
from indexer.document.document import Document
from indexer.document.tally import Skip, Tally
from indexer.enrich.pipeline import enrich
from indexer.extract.dates import iso_date
from indexer.extract.pages import in_format
from indexer.extract.selection import Selection
from indexer.passes.captures.rows import Revisit
from indexer.run.reading.documents import Reading
from indexer.run.reading.originals import (
    Extracted,
    Matched,
    Original,
    Place,
    Sought,
    document_of,
    extracted,
    matched_revisits,
    originals_in,
    sought_by_place,
)
from indexer.run.replacing.shortfall import Replaced
from indexer.run.shard_task import Job, check_replacement, is_taken_down
from indexer.run.state.digests import ShardTally
from indexer.sinks.upkeep import Upkeep, Wanted

logger = logging.getLogger(__name__)


class Orders(NamedTuple):
    """What the matching has found for a shard."""

    matches: bytes
    is_open: bytes
    """A byte for each revisit."""
    places: dict[int, Place]
    fates: list[str]


class Resolving(NamedTuple):
    file: str
    name: str
    """What the sink calls these documents."""
    size: int
    revisits: Parcel
    orders: Parcel
    collection: str
    text_format: str
    languages: tuple[str, ...]
    """These three are as the call had them that read the revisits."""
    asks_destination: bool
    must_read_all: bool
    """Whether it replaces files, which may have documents whose originals cannot be read now."""
    replaces: Replaced | None


@dataclass
class RevisitTally(ShardTally):
    """Its records are the revisits that it has settled."""

    is_settled: bytearray = field(default_factory=bytearray)
    """A byte for each revisit of the shard."""
    reasons_before: Counter[str] = field(default_factory=Counter)


def resolve_revisits(job: Job, work: Resolving, beacon: Beacon) -> RevisitTally:
    orders: Orders = pickle.loads(work.orders.read())
    tally = RevisitTally(is_settled=bytearray(len(orders.is_open)))
    documents = _Resolver(job, work, orders, tally, beacon).documents()
    selected = Selection(languages=work.languages).documents(documents, tally)
    with job.sink.open(work.name, tally) as write:
        for document in enrich(selected, job.pipeline, tally, beacon, None):
            beacon.page_done()
            write(document)
        if work.replaces:
            check_replacement(work.replaces, work.file, beacon.pages, tally)
    tally.captures.flush()
    return tally


@dataclass
class _Resolver:
    job: Job
    work: Resolving
    orders: Orders
    tally: RevisitTally
    beacon: Beacon

    @cached_property
    def _upkeep(self) -> Upkeep | None:
        return self.job.sink.upkeep

    def documents(self) -> Iterator[Document]:
        takedowns, orders, work = self.job.sink.takedowns(), self.orders, self.work
        for some in matched_revisits(work.revisits.read(), orders.matches):
            left = [e for e in some if orders.is_open[e.number] and not self._skip(e, takedowns)]
            for place, sought in sought_by_place(left).items():
                yield from self._from_archive(orders.places[place], sought)
            if work.asks_destination:
                yield from self._from_destination(left)
            self.beacon.reached(work.size * (some[-1].number + 1) // len(orders.is_open))

    def _skip(self, matched: Matched, takedowns: Takedowns) -> bool:
        """Settles it, if that takes no reading."""
        number, revisit = matched.number, matched.revisit
        may_be_page = matched.identity or revisit.reason == Skip.ORIGINAL_MISSING
        if matched.fate:
            self.tally.skipped[self.orders.fates[matched.fate]] += 1
        elif not (may_be_page and is_taken_down(revisit.url, takedowns, self.tally)):
            return False
        self._settle(number, revisit)
        return True

    def _from_archive(self, place: Place, sought: Sought) -> Iterator[Document]:
        job, work = self.job, self.work
        extraction = replace(job.extraction, text_format=work.text_format)
        watched = self.beacon.watch(originals_in(place, sought, job.access), self._give_up)
        try:
            for each in extracted(watched, Reading(job.access, Selection(), extraction)):
                yield from self._documents_of(each)
        except InputError as error:
            cause = f"Revisits have their originals in {place.shard.source_file}. {error}"
            if work.must_read_all:
                raise InputError(f"{work.file} keeps its earlier revisits. {cause}") from None
            logger.log(logging.DEBUG if work.asks_destination else logging.WARNING, "%s", cause)

    def _documents_of(self, extracted: Extracted) -> Iterator[Document]:
        original, document, account = extracted
        is_copy = document is not None and self._compare(document, original.place)
        if document and (upkeep := self._upkeep):
            document.uuid = upkeep.stored_uuid(document.uuid, document.url)
        for number, revisit in original.revisits.items():
            self._settle(number, revisit)
            if is_copy:
                self.tally.skip(Skip.NEAR_DUPLICATE)
            elif document:
                yield document_of(revisit, document, self.work.collection)
            elif account.failures:
                self.tally.fail(revisit.origin, revisit.id, account.failures[0].reason)
            else:
                self.tally.skipped.update(account.skipped)

    def _compare(self, original: Document, place: Place) -> bool:
        """Gives it its group. Returns whether its revisits are left out as copies."""
        if not (corpus_pass := self.job.corpus_pass):
            return False
        original.duplicate_group, account = original.content_hash, Tally()
        if not (place.results and corpus_pass.results_path(place.results).exists()):
            return False
        list(corpus_pass.apply([original], place.results, account))
        return corpus_pass.drops and not account.failures

    def _from_destination(self, revisits: list[Matched]) -> Iterator[Document]:
        """For originals that came through another run folder, or whose archive is away."""
        upkeep, corpus_pass = self._upkeep, self.job.corpus_pass
        assert upkeep
        left = {
            number: revisit
            for number, revisit, *_ in revisits
            if revisit.reason == Skip.ORIGINAL_MISSING and not self.tally.is_settled[number]
        }
        found = upkeep.originals(list(map(_wanted, left.values())))
        for (number, revisit), original in zip(left.items(), found, strict=True):
            if not original:
                continue
            self._settle(number, revisit)
            if corpus_pass and corpus_pass.drops:
                self.tally.skip(Skip.NEAR_DUPLICATE)
            else:
                original = in_format(original, self.work.text_format)
                yield document_of(revisit, original, self.work.collection)

    def _give_up(self, original: Original, why: str) -> None:
        for number, revisit in original.revisits.items():
            self._settle(number, revisit)
            self.tally.fail(revisit.origin, revisit.id, why)

    def _settle(self, number: int, revisit: Revisit) -> None:
        self.tally.is_settled[number] = True
        self.tally.records += 1
        self.tally.reasons_before[revisit.reason] += 1


def _wanted(revisit: Revisit) -> Wanted:
    named, url, date, digest, *_ = revisit.reference
    own_date = revisit.warc_date or revisit.date
    # An index has the digest as the crawler wrote it.
    written = revisit.payload_digest if digest else ""
    return Wanted(f"<{named}>" if named else "", url, iso_date(date), written, own_date)
