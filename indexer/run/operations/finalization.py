"""Makes an index ready to serve, once the ledger and the index itself agree that it is whole."""

import logging
from collections.abc import Callable

from indexer.common.errors import SetupError, WarcdexError
from indexer.run.operations.status import status_of
from indexer.run.operations.verification import verify
from indexer.run.state.history import History
from indexer.run.upkeep.follow_up import is_follow_up_due
from indexer.sinks.destination import Destination, SinkOptions

logger = logging.getLogger(__name__)

_BATCHES_NAMED = 20


def checked_finalizer(destination: Destination, history: History | None) -> Callable[..., None]:
    """Without a history, nothing is checked. Otherwise an error says what is left to do."""
    sink = destination.open(history.options if history else SinkOptions())
    if not (sink and sink.finalize):
        raise SetupError(f"This run filled {destination}, which needs no finalizing.")
    identity = sink.attach()
    if not history:
        return sink.finalize
    if identity != history.latest.destination:
        raise WarcdexError(
            f"The run in {history.folder.path} did not fill {destination}, or the index was made "
            "anew since. Run `warcdex index` again, or give `force`."
        )
    _refuse_if_left(history, "The index is not complete")
    if lost := verify(history, sink):
        _refuse_if_left(history, f"The index has lost documents of {lost:,} shards")
    entries = history.folder.ledger.entries(identity)
    if failed := sum(entry.counts.failed for entry in entries if entry.counts):
        logger.warning(
            "The index lacks %s pages that failed. `warcdex retry` redoes them.", f"{failed:,}"
        )
    return sink.finalize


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
    if is_follow_up_due(history.folder.ledger.entries(history.latest.destination)):
        raise WarcdexError(
            f"{cause}: a call has stopped before its revisits or deletions were done. "
            "Run `warcdex index` again, or give `force`."
        )
    if earlier := history.left_by_earlier_calls():
        raise WarcdexError(f"{cause}: {earlier:,} shards of earlier inputs are left. {remedy}")
