"""The uses of the line that programs and the command line call."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from indexer.cluster.progress import OnProgress
from indexer.common.errors import SetupError
from indexer.common.settings import Paths, names_in
from indexer.document.exports import is_export_file
from indexer.document.tally import Tally
from indexer.extract.language.model import find_language_model
from indexer.extract.pages import Extraction
from indexer.extract.passes import warn_if_not_compiled
from indexer.run.driver import run
from indexer.run.options import RunOptions
from indexer.run.planning.plan import make_plan
from indexer.run.reading.documents import Reading, documents_of
from indexer.run.reading.selection import Selection
from indexer.run.state.counts import Summary
from indexer.run.targets import ExportTarget, IndexTarget, KafkaTarget, SolrTarget
from indexer.servers.elasticsearch.security import Security
from indexer.sources.discovery import find_shards
from indexer.sources.reading import open_archive
from indexer.sources.remote import Access

logger = logging.getLogger(__name__)

_DEFAULTS = RunOptions()


def index_archives(
    inputs: Paths,
    *,
    es: str | Sequence[str] = (),
    index: str = "warcdex",
    security: Security | None = None,
    solr: str | None = None,
    kafka: str | Sequence[str] = (),
    topic: str | None = None,
    id_from: str = "record",
    index_shards: int | None = None,
    bulk_docs: int | None = None,
    bulk_bytes: int | None = None,
    bulk_retries: int | None = None,
    bulk_retry_wait: float | None = None,
    es_timeout: float | None = None,
    es_retries: int | None = None,
    options: RunOptions = _DEFAULTS,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Load archives into `es`, `solr` or `kafka`, or else into the local node."""
    if other := other_target(es, solr, kafka, index, topic):
        of_es = {
            "`id_from=url`": id_from != "record",
            "`field_style`": options.field_style != _DEFAULTS.field_style,
            "`bulk_retries`": bulk_retries is not None,
            "`bulk_retry_wait`": bulk_retry_wait is not None,
            "`es_timeout`": es_timeout is not None,
            "`es_retries`": es_retries is not None,
            "An account or a CA for `es`": security not in (None, Security()),
        }
        loading: dict[str, Any] = {"index_shards": index_shards}
        if solr:
            loading |= {"typed": solr, "bulk_docs": bulk_docs, "bulk_bytes": bulk_bytes}
        else:
            of_es |= {"`bulk_docs`": bool(bulk_docs), "`bulk_bytes`": bool(bulk_bytes)}
        for flag in (flag for flag, given in of_es.items() if given):
            raise SetupError(f"{flag} has no meaning for {other}. Leave it out.")
        plan = make_plan(inputs, options)
        return run(plan, other, other.sink(options, **loading), options, on_progress)

    from indexer.servers.elasticsearch.connection import Server
    from indexer.sinks.elasticsearch.sink import BulkLimits

    if es_timeout is not None and es_timeout <= 0:
        raise SetupError("A time-out of 0 leaves the server no time. Give one such as 90s.")
    plan = make_plan(inputs, options)
    server = replace(Server.at(es, security), timeout=es_timeout)
    usual = BulkLimits()
    bulk = BulkLimits(
        docs=bulk_docs or usual.docs,
        bytes=bulk_bytes or usual.bytes,
        refused_retries=bulk_retries,
        refused_wait=bulk_retry_wait,
        unanswered_retries=es_retries,
    )
    target = IndexTarget.on(server, index, id_from)
    sink = target.sink(options, server=server, bulk=bulk, index_shards=index_shards)
    return run(plan, target, sink, options, on_progress)


def other_target(
    es: str | Sequence[str],
    solr: str | None,
    kafka: str | Sequence[str],
    index: str,
    topic: str | None,
) -> SolrTarget | KafkaTarget | None:
    """None for Elasticsearch, OpenSearch and the local node."""
    given = [
        flag for flag, value in {"`es`": es, "`solr`": solr, "`kafka`": kafka}.items() if value
    ]
    if len(given) > 1:
        raise SetupError(f"A run has one destination. Leave out {given[0]} or {given[1]}.")
    if bool(topic) != bool(kafka):
        raise SetupError("`kafka` and `topic` go together. Write `kafka` HOST:PORT `topic` NAME.")
    if topic:
        return KafkaTarget.named(kafka, topic)
    return SolrTarget.named(solr, index) if solr else None


def export_archives(
    inputs: Paths,
    to: str | PathLike[str],
    *,
    format: str = "jsonl",
    compression: str | None = None,
    options: RunOptions = _DEFAULTS,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Write the documents of archives to a folder, a file for each shard."""
    plan, target = make_plan(inputs, options), ExportTarget.at(to, format, compression)
    for path in (Path(shard.path) for shard in plan.corpus if is_export_file(shard.path, format)):
        if path.parent.resolve() == Path(target.to).resolve():
            raise SetupError(f"The input {path} would lie among the output. Choose another `to`.")
    return run(plan, target, target.sink(options), options, on_progress)


def read_documents(
    inputs: Paths, *, uuid_prefix: str = _DEFAULTS.uuid_prefix, language_model: str | None = None
) -> Iterator[dict[str, object]]:
    """Yield the documents of archives in this process. Damage and failures are logged."""
    shards = find_shards(names_in(inputs)).shards
    extraction = Extraction(uuid_prefix, find_language_model(language_model))
    reading = Reading(Access(), Selection(), extraction)
    warn_if_not_compiled()
    for shard in shards:
        tally = Tally()
        with open_archive(shard, Access()) as archive:
            for document in documents_of(archive.records(tally, None), shard, reading, tally):
                yield document.fields()
        for problem in tally.problems():
            logger.warning("%s", problem)
