"""Makes an index ready to serve, once the ledger and the index itself agree that it is whole."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.common.errors import SetupError, WarcdexError
from indexer.run.operations.status import status_of
from indexer.run.options import RunOptions
from indexer.run.state.history import History
from indexer.run.targets import IndexTarget
from indexer.servers.elasticsearch.security import Security

if TYPE_CHECKING:
    from indexer.sinks.elasticsearch.sink import ElasticsearchSink

logger = logging.getLogger(__name__)

_BATCHES_NAMED = 20


def checked_index(
    run_dir: Path | None, es: Sequence[str], index: str | None, security: Security, force: bool
) -> tuple[IndexTarget, "ElasticsearchSink"]:
    """The index, ready to be finalized. Otherwise an error says what is left to do."""
    target = IndexTarget.named(es, index or "warcdex", security)
    history = History(run_dir) if run_dir else None
    if history:
        if not isinstance(history.target, IndexTarget):
            raise SetupError(f"{run_dir} is of {history.target}, which needs no finalizing.")
        target = replace(history.target, es=target.es or history.target.es)
        target = replace(target, index=index or target.index)
    # As typed, an address may hold the credentials.
    sink = replace(target, es=es or target.es).sink(RunOptions(), security)
    identity = sink.attach()
    if force:
        return target, sink
    if not (history or target.run_dir().exists()):
        raise SetupError(
            f"There is no run folder for {target}. Give the `run_dir` of its batches, "
            "or `force` to finalize it unchecked."
        )
    history = history or History(target.run_dir())
    if identity != history.latest.destination:
        raise WarcdexError(
            f"The run in {history.folder.path} did not fill {target}, or the index was made anew "
            "since. Run `warcdex index` again, or give `force`."
        )
    _refuse_if_left(history, "The index is not complete")
    if lost := history.verify(sink):
        _refuse_if_left(history, f"The index has lost documents of {lost:,} shards")
    entries = history.folder.ledger.entries(identity)
    if failed := sum(entry.counts.failed for entry in entries if entry.counts):
        logger.warning(
            "The index lacks %s pages that failed. `warcdex retry` redoes them.", f"{failed:,}"
        )
    return target, sink


def _refuse_if_left(history: History, cause: str) -> None:
    status = status_of(history)
    remedy = "Run `warcdex index` for them again, or give `force`."
    if status.shards_left:
        numbers = [str(batch.batch) for batch in status.batches if batch.shards_left]
        listed = ", ".join(numbers[:_BATCHES_NAMED]) + ", …" * (len(numbers) > _BATCHES_NAMED)
        raise WarcdexError(
            f"{cause}: {status.shards_left:,} shards are left, in batch {listed} "
            f"of {len(status.batches)}. {remedy}"
        )
    if earlier := history.left_by_earlier_calls():
        raise WarcdexError(f"{cause}: {earlier:,} shards of earlier inputs are left. {remedy}")
