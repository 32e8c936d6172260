"""The task that takes a shard through all stages."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from indexer.document.shard import Shard
from indexer.document.tally import Skip, Tally
from indexer.run.line import Reading, documents_of
from indexer.run.progress import Reporter
from indexer.signals.attach import attach_signals
from indexer.signals.join import Join
from indexer.sinks.sink import Sink
from indexer.sources.reading import open_archive


@dataclass(frozen=True)
class Job:
    """What all tasks of a run share."""

    reading: Reading
    join: Join
    sink: Sink


class Work(NamedTuple):
    shard: Shard
    limit: int | None


def load_shard(job: Job, work: Work, reporter: Reporter) -> Tally:
    shard, tally = work.shard, Tally()
    with open_archive(shard, job.reading.access) as archive:
        records = archive.records(tally, reporter.reached)
        documents = documents_of(records, shard, job.reading, tally)
        with job.sink.open(shard.name, tally) as write:
            for document in islice(attach_signals(documents, job.join, shard, tally), work.limit):
                write(document)
                reporter.pages += 1
    tally.cut_short = reporter.pages == work.limit
    # Pages that were waiting for their rendered text.
    waiting = tally.records - tally.indexed - tally.skipped.total() - len(tally.failures)
    if tally.cut_short and waiting:
        tally.skipped[Skip.LIMIT.value] = waiting
    return tally
