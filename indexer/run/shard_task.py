"""The task that takes a shard through all stages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.errors import InputError
from indexer.document.capture import Origin
from indexer.document.counts import counts_of
from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Skip, Tally
from indexer.enrich.pipeline import Pipeline, enrich
from indexer.passes.contract import watched
from indexer.passes.join.signal_join import SignalJoin
from indexer.run.comparing.first_reading import ReadingJob
from indexer.run.comparing.spool import spooled
from indexer.run.planning.scopes import Scope
from indexer.run.reading.documents import documents_of
from indexer.run.replacing.shortfall import Replaced, kept_message
from indexer.run.state.digests import ShardTally, digested
from indexer.sinks.sink import Sink
from indexer.sources.inputs import open_archive
from indexer.sources.record import Record
from indexer.sources.rendered import RENDERED_TEXT_SCHEMES
from indexer.sources.source import Archive


@dataclass(frozen=True)
class Job(ReadingJob):
    """What all tasks of a run share."""

    sink: Sink
    pipeline: Pipeline


class Work(NamedTuple):
    shard: Shard
    name: str
    """What the sink calls these documents."""
    limit: int | None = None
    only: frozenset[Origin] | None = None
    """The records to take, where they are retried."""
    scope: Scope | None = None
    replaces: Replaced | None = None
    digests: bool = False
    """Whether to note what the shard holds, so that its copies are known."""
    results: str = ""
    """Names what the corpus pass has for the shard."""


def load_shard(job: Job, work: Work, beacon: Beacon) -> ShardTally:
    shard, tally = work.shard, ShardTally()
    if work.replaces and work.replaces.flags_have_changed:
        _check_signals(work.replaces, shard, job.own(SignalJoin))
    with _documents(job, work, beacon, tally) as documents:
        if job.corpus_pass:
            documents = job.corpus_pass.apply(documents, work.results, tally)
        if work.scope:
            documents = work.scope.applied(documents, job.extraction.uuid_prefix)
        for each in job.passes:
            documents = each.apply(documents, shard, tally)
        # In a retry, a page must not fail again for the batch that it was in.
        pipeline = job.pipeline if work.only is None else replace(job.pipeline, batch_documents=1)
        enriched = enrich(documents, pipeline, tally, beacon, work.limit)
        with job.sink.open(work.name, tally) as write:
            for document in islice(enriched, work.limit):
                beacon.page_done()
                write(document)
            # A server overwrites page by page, and keeps those that are not sent again.
            if work.replaces and job.sink.files:
                _check_replacement(work.replaces, shard, beacon.pages, tally)
    if work.only is not None:
        del tally.skipped[Skip.RENDERED_TEXT]
    tally.cut_short = beacon.pages == work.limit
    # Pages that were waiting for their rendered text.
    waiting = tally.records - tally.indexed - tally.skipped.total() - len(tally.failures)
    if tally.cut_short and waiting:
        tally.skipped[Skip.LIMIT.value] = waiting
    return tally


@contextmanager
def _documents(
    job: Job, work: Work, beacon: Beacon, tally: ShardTally
) -> Iterator[Iterable[Document]]:
    """As the comparison has left them, or else from the archive."""
    shard, spool = work.shard, None
    if job.corpus_pass and work.only is None:
        with suppress(FileNotFoundError):
            spool = job.spool_path(shard).open("rb")
    if spool:
        with spool:
            yield spooled(spool, tally, lambda share: beacon.reached(int(share * shard.length)))
        return
    with open_archive(shard, job.access) as archive:
        records = watched(_records(archive, work, beacon, tally), tally, beacon)
        yield documents_of(records, shard, job.reading, tally)


def _check_signals(replaced: Replaced, shard: Shard, join: SignalJoin) -> None:
    if cause := replaced.missing_signals(join.kinds_with_signals(shard)):
        raise InputError(kept_message(shard.source_file, cause))


def _check_replacement(replaced: Replaced, shard: Shard, pages: int, tally: ShardTally) -> None:
    if cause := replaced.shortfall(replace(counts_of(tally), indexed=pages), tally.first_page):
        example = next((f" For example: {problem}" for problem in tally.problems()), "")
        raise InputError(kept_message(shard.source_file, cause) + example)


def _records(archive: Archive, work: Work, beacon: Beacon, tally: ShardTally) -> Iterable[Record]:
    if work.only is not None:
        return _retried(archive.records(Tally(), beacon.reached), work.only, tally)
    records = archive.records(tally, beacon.reached)
    return digested(records, tally) if work.digests else records


def _retried(records: Iterable[Record], only: frozenset[Origin], tally: Tally) -> Iterator[Record]:
    for record in records:
        if record.origin in only:
            tally.records += 1
            yield record
        elif record.url.startswith(RENDERED_TEXT_SCHEMES):
            yield record
