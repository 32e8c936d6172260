"""The task that takes a shard through all stages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self

from indexer.document.capture import Origin
from indexer.document.shard import Shard
from indexer.document.tally import Skip, Tally
from indexer.enrich.pipeline import Pipeline, enrich
from indexer.run.beacon import Beacon
from indexer.run.line import Reading, documents_of
from indexer.signals.attach import attach_signals
from indexer.signals.join import Join
from indexer.sinks.sink import Sink
from indexer.sources.reading import Archive, open_archive
from indexer.sources.record import Record
from indexer.sources.remote.download import Slot
from indexer.sources.rendered import RENDERED_TEXT_SCHEMES


@dataclass(frozen=True)
class Job:
    """What all tasks of a run share."""

    reading: Reading
    join: Join
    sink: Sink
    pipeline: Pipeline = field(default_factory=Pipeline)

    def with_slot(self, slot: Slot) -> Self:
        access = replace(self.reading.access, slot=slot)
        return replace(self, reading=replace(self.reading, access=access))


class Work(NamedTuple):
    shard: Shard
    name: str
    """What the sink calls these documents."""
    limit: int | None = None
    only: frozenset[Origin] | None = None
    """The records to take, where they are retried."""


def load_shard(job: Job, work: Work, beacon: Beacon) -> Tally:
    shard, tally = work.shard, Tally()
    with open_archive(shard, job.reading.access) as archive:
        records = beacon.watch(_records(archive, work, beacon, tally), tally)
        documents = attach_signals(
            documents_of(records, shard, job.reading, tally), job.join, shard, tally
        )
        # In a retry, a page must not fail again for the batch that it was in.
        pipeline = job.pipeline if work.only is None else replace(job.pipeline, batch_documents=1)
        enriched = enrich(documents, pipeline, tally, beacon, work.limit)
        with job.sink.open(work.name, tally) as write:
            for document in islice(enriched, work.limit):
                beacon.page_done()
                write(document)
    if work.only is not None:
        del tally.skipped[Skip.RENDERED_TEXT]
    tally.cut_short = beacon.pages == work.limit
    # Pages that were waiting for their rendered text.
    waiting = tally.records - tally.indexed - tally.skipped.total() - len(tally.failures)
    if tally.cut_short and waiting:
        tally.skipped[Skip.LIMIT.value] = waiting
    return tally


def _records(archive: Archive, work: Work, beacon: Beacon, tally: Tally) -> Iterable[Record]:
    if work.only is None:
        return archive.records(tally, beacon.reached)
    return _retried(archive.records(Tally(), beacon.reached), work.only, tally)


def _retried(records: Iterable[Record], only: frozenset[Origin], tally: Tally) -> Iterator[Record]:
    for record in records:
        if record.origin in only:
            tally.records += 1
            yield record
        elif record.url.startswith(RENDERED_TEXT_SCHEMES):
            yield record
