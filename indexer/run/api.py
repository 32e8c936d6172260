"""The uses of the line that programs and the command line call."""

import logging
import re
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from indexer.document.storage import fingerprint
from indexer.document.tally import Tally
from indexer.extract.language import find_language_model
from indexer.extract.pages import Extraction, extract
from indexer.run.counts import Summary
from indexer.run.driver import run
from indexer.run.options import Paths, RunOptions, names_in
from indexer.run.plan import make_plan
from indexer.run.progress import OnProgress
from indexer.sinks.jsonl import OWN_FOLDER, JsonLinesSink
from indexer.sources.discovery import find_shards
from indexer.sources.reading import read_captures

logger = logging.getLogger(__name__)

_DEFAULTS = RunOptions()


def index_archives(
    inputs: Paths,
    *,
    es: str | Sequence[str] = (),
    index: str = "warcdex",
    index_shards: int | None = None,
    bulk_docs: int | None = None,
    bulk_bytes: int | None = None,
    options: RunOptions = _DEFAULTS,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Load archives into an index on the servers in `es`, or on the local node."""
    # Importing the client takes most of a second, which an export need not pay.
    from indexer.engine.connection import Server
    from indexer.engine.node.paths import data_dir
    from indexer.sinks.elasticsearch import BulkLimits, ElasticsearchSink

    plan = make_plan(inputs, options)
    server = Server.at(es)
    usual = BulkLimits()
    bulk = BulkLimits(docs=bulk_docs or usual.docs, bytes=bulk_bytes or usual.bytes)
    sink = ElasticsearchSink(server, index, bulk=bulk, index_shards=index_shards)
    # The local node's port can change from one start to the next.
    place = "local" if server.local else fingerprint(sorted(server.urls))
    name = re.sub(r"[^\w.-]", "_", index)[:40]
    return run(plan, sink, data_dir() / "runs" / f"{name}-{place}", options, on_progress)


def export_archives(
    inputs: Paths,
    to: str | PathLike[str],
    *,
    options: RunOptions = _DEFAULTS,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Write the documents of archives to a folder, as JSON lines."""
    plan = make_plan(inputs, options)
    folder = Path(to).expanduser().absolute()
    return run(plan, JsonLinesSink(folder), folder / OWN_FOLDER / "run", options, on_progress)


def read_documents(
    inputs: Paths, *, uuid_prefix: str = _DEFAULTS.uuid_prefix, language_model: str | None = None
) -> Iterator[dict[str, object]]:
    """Yield the documents of archives in this process. Damage and failures are logged."""
    shards = find_shards(names_in(inputs)).shards
    extraction = Extraction(uuid_prefix, find_language_model(language_model))
    for shard in shards:
        tally = Tally()
        for document in extract(read_captures(shard, tally), extraction, tally):
            yield document.fields()
        for problem in tally.problems():
            logger.warning("%s", problem)
