"""The line of stages that each shard goes through."""

from dataclasses import dataclass

from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.pages import Extraction, extract
from indexer.run.progress import Reporter
from indexer.signals.attach import attach_signals
from indexer.signals.join import Join
from indexer.sinks.sink import Sink
from indexer.sources.reading import read_captures


@dataclass(frozen=True)
class Job:
    """What all tasks of a run share."""

    extraction: Extraction
    join: Join
    sink: Sink


def load_shard(job: Job, shard: Shard, reporter: Reporter) -> Tally:
    tally = Tally()
    captures = read_captures(shard, tally, reporter.reached)
    documents = extract(captures, job.extraction, tally)
    with job.sink.open(shard.name, tally) as write:
        for document in attach_signals(documents, job.join, shard, tally):
            write(document)
            reporter.pages += 1
    return tally
