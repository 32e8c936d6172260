"""Refuses a call that would take something from finished work, and announces other changes."""

import logging
from itertools import chain

from indexer.common.errors import SetupError
from indexer.document.shard import Shard
from indexer.run.options import RunOptions
from indexer.run.replacing.losses import Settings, lost_documents, lost_values
from indexer.run.replacing.predecessors import predecessors
from indexer.run.state.known import accounts_of
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import SIGNAL_SETTINGS, Account, listed
from indexer.sinks.destination import Destination
from indexer.sinks.sink import Sink

logger = logging.getLogger(__name__)


def check_changes(
    account: Account, shards: list[Shard], destination: Destination, sink: Sink, options: RunOptions
) -> None:
    pending = account.pending(shards, options.redo)
    earlier = _earlier(account, pending)
    finished = _finished_work(account, earlier, pending, destination)
    is_unknown = (s.name in account.outputs and not account.entry(s) for s in pending)
    if options.limit is not None and (finished or any(is_unknown)):
        raise trial_refused(destination)
    if not options.redo:
        _refuse_losses(account, finished, destination, sink)
    if changed := {name for e in earlier if e.counts for name in account.changes_since(e)}:
        _announce(changed, keeps_documents=bool(sink.counter), redo=options.redo)


def trial_refused(destination: Destination) -> SetupError:
    return SetupError(
        f"A trial with `limit` would replace finished work in {destination}. "
        "Give the trial another destination, or leave out `limit`."
    )


def _earlier(account: Account, shards: list[Shard]) -> list[Entry]:
    return list(chain.from_iterable(predecessors(account, shards).values()))


def _finished_work(
    account: Account, own: list[Entry], shards: list[Shard], destination: Destination
) -> list[Settings]:
    """The settings with which the destination got its documents of these shards."""
    _, *others = accounts_of(account, destination)
    entries = [(entry, account) for entry in own]
    entries += [(entry, other) for other in others for entry in _earlier(other, shards)]
    latest = {e.shard: (e, each) for e, each in sorted(entries, key=lambda pair: pair[0].started)}
    folders = {
        e.settings: each.folder for e, each in latest.values() if account.has_documents_of(e)
    }
    return [
        folders[key].settings(key) | folders[key].side_file_names(key) for key in sorted(folders)
    ]


def _refuse_losses(
    account: Account, finished: list[Settings], destination: Destination, sink: Sink
) -> None:
    folder, losses = account.folder, list[str]()
    now = folder.settings(account.settings) | folder.side_file_names(account.settings)
    for earlier in finished:
        if not sink.keeps_enrichments:
            earlier.pop("enrich", None)
        losses += lost_values(earlier, now)
        losses += lost_documents(earlier, now) if account.files else ()
    if losses:
        raise SetupError(
            f"With these settings, {destination} would lose {' and '.join(dict.fromkeys(losses))}. "
            "Give the earlier ones to keep them, or add `redo` if that is what you want."
        )


def _announce(changed: set[str], keeps_documents: bool, redo: bool) -> None:
    if keeps_documents and "uuid_prefix" in changed and not redo:
        raise SetupError(
            "These inputs are in the index under another `uuid_prefix`. Give the earlier prefix or "
            "another `index`, or add `redo` to give their pages new ids."
        )
    if keeps_documents and not redo and changed <= SIGNAL_SETTINGS:
        logger.info("The side files have changed. The pages get their new signals.")
    else:
        logger.warning(
            "Changed since the last run: %s. Its shards are done again.", listed(changed)
        )
