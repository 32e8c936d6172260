"""The task that takes a shard through all stages."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.bursts import one_by_one
from indexer.common.errors import InputError
from indexer.common.takedowns import Takedowns
from indexer.document.capture import Origin
from indexer.document.counts import counts_of
from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Skip, Tally
from indexer.enrich.pipeline import Pipeline, enrich
from indexer.passes.captures.rows import Kind, Page, Revisit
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
    join, upkeep = job.own(SignalJoin), job.sink.upkeep
    check_signals(work.replaces, shard, join)
    with _documents(job, work, beacon, tally) as documents:
        if job.corpus_pass:
            documents = job.corpus_pass.apply(documents, work.results, tally)
        if work.scope:
            documents = work.scope.applied(documents, job.extraction.uuid_prefix)
        documents = not_taken_down(documents, job.sink.takedowns(), tally)
        for each in job.passes:
            documents = each.apply(documents, shard, tally)
        # In a retry, a page must not fail again for the batch that it was in.
        pipeline = job.pipeline if work.only is None else replace(job.pipeline, batch_documents=1)
        enriched = enrich(documents, pipeline, tally, beacon, work.limit)
        with job.sink.open(work.name, tally) as write:
            for document in islice(enriched, work.limit):
                beacon.page_done()
                if upkeep:
                    uuid = upkeep.stored_uuid(document.uuid, document.url)
                    page = Page(uuid, document.id, document.url, *document.source)
                    tally.captures.add(Kind.PAGES, page)
                write(document)
            # A server overwrites page by page, and keeps those that are not sent again.
            if work.replaces and job.sink.files:
                check_replacement(work.replaces, shard.source_file, beacon.pages, tally)
    if join.side_files and tally.captures.figures.revisits:
        give_revisits_signals(join.signals_of(shard), tally)
    tally.captures.flush()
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
        # Records that are read ahead would be counted past a limit, and as progress long before
        # an enricher is done with them.
        pace = beacon.in_bursts if work.limit is None and not job.pipeline.steps else one_by_one
        yield documents_of(records, shard, job.reading, tally, tally.captures, pace)


def not_taken_down(
    documents: Iterable[Document], takedowns: Takedowns, tally: ShardTally
) -> Iterator[Document]:
    """No enricher is to see them."""
    for document in documents:
        if not is_taken_down(document.url, takedowns, tally):
            yield document


def is_taken_down(url: str, takedowns: Takedowns, tally: ShardTally) -> bool:
    if is_covered := takedowns.covers(url):
        tally.skip(Skip.REMOVED)
        tally.captures.add(Kind.REMOVED, url)
    return is_covered


def give_revisits_signals(look_up: Callable[[str, str], dict[str, Any]], tally: ShardTally) -> None:
    """They wait in the list, since the call that finds their originals may have no side files."""

    def with_signals(revisit: Revisit) -> Revisit:
        signals = look_up(revisit.id, revisit.url)
        if revisit.reason == Skip.ORIGINAL_MISSING:
            tally.matched.update(signals.keys())
        return revisit._replace(signals=signals)

    tally.captures.change_revisits(with_signals)


def check_signals(replaced: Replaced | None, shard: Shard, join: SignalJoin) -> None:
    if not (replaced and replaced.flags_have_changed):
        return
    if cause := replaced.missing_signals(join.kinds_with_signals(shard)):
        raise InputError(kept_message(shard.source_file, cause))


def check_replacement(replaced: Replaced, file: str, pages: int, tally: ShardTally) -> None:
    if cause := replaced.shortfall(replace(counts_of(tally), indexed=pages), tally.first_page):
        example = next((f" For example: {problem}" for problem in tally.problems()), "")
        raise InputError(kept_message(file, cause) + example)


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
