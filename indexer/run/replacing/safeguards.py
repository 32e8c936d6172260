"""Refuses a call that would take something from finished work, and announces other changes."""

import logging
import os
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from indexer.common.errors import SetupError
from indexer.common.storage import fingerprint, publish_once
from indexer.document.shard import Shard
from indexer.run.options import RunOptions
from indexer.run.reading.selection import Selection
from indexer.run.replacing.losses import Settings, lost_documents, lost_values
from indexer.run.replacing.predecessors import predecessors
from indexer.run.state.folder import RunFolder
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account, listed
from indexer.run.targets import PostingsTarget, Target
from indexer.sinks.sink import CountingSink, Sink

logger = logging.getLogger(__name__)


def check_changes(
    account: Account, pending: list[Shard], target: Target, sink: Sink, options: RunOptions
) -> None:
    earlier = _earlier(account, pending)
    finished = _finished_work(account, earlier, pending, target)
    is_unknown = (s.name in account.outputs and not account.entry(s) for s in pending)
    if options.limit is not None and (finished or any(is_unknown)):
        raise trial_refused(target)
    if not options.redo:
        _refuse_losses(account, finished, target)
    if changed := {name for e in earlier if e.counts for name in account.changes_since(e)}:
        _announce(changed, keeps_documents=isinstance(sink, CountingSink), redo=options.redo)


def trial_refused(target: Target) -> SetupError:
    return SetupError(
        f"A trial with `limit` would replace finished work in {target}. "
        "Give the trial another destination, or leave out `limit`."
    )


def _earlier(account: Account, shards: list[Shard]) -> list[Entry]:
    return list(chain.from_iterable(predecessors(account, shards).values()))


def _finished_work(
    account: Account, own: list[Entry], shards: list[Shard], target: Target
) -> list[Settings]:
    """The settings with which the destination got its documents of these shards."""
    others = [replace(account, folder=each) for each in _other_folders(account.folder, target)]
    entries = [(entry, account) for entry in own]
    entries += [(entry, other) for other in others for entry in _earlier(other, shards)]
    latest = {e.shard: (e, each) for e, each in sorted(entries, key=lambda pair: pair[0].started)}
    folders = {
        e.settings: each.folder for e, each in latest.values() if account.has_documents_of(e)
    }
    return [
        folders[key].settings(key) | folders[key].side_file_names(key) for key in sorted(folders)
    ]


def _other_folders(own: RunFolder, target: Target) -> list[RunFolder]:
    """Each `run_dir` leaves a note beside the destination's usual run folder."""
    usual, noted = target.run_dir(), set[Path]()
    notes = usual.with_name(f"{usual.name}.others")
    with suppress(OSError):  # A job may have no home folder that it can write.
        if own.path != usual:
            publish_once(notes / fingerprint(str(own.path)), os.fsencode(own.path))
        noted = {Path(os.fsdecode(note.read_bytes())) for note in notes.glob("[!.]*")}
    paths = {usual, *noted} - {own.path}
    return [RunFolder(path) for path in sorted(paths) if os.access(path / "run.json", os.R_OK)]


def _refuse_losses(account: Account, finished: list[Settings], target: Target) -> None:
    folder, losses = account.folder, list[str]()
    now = folder.settings(account.settings) | folder.side_file_names(account.settings)
    for earlier in finished:
        if isinstance(target, PostingsTarget):  # It keeps nothing that enrichers add.
            earlier.pop("enrich", None)
        losses += lost_values(earlier, now)
        losses += lost_documents(earlier, now) if account.files else ()
    if losses:
        raise SetupError(
            f"With these settings, {target} would lose {' and '.join(dict.fromkeys(losses))}. "
            "Give the earlier ones to keep them, or add `redo` if that is what you want."
        )


def _announce(changed: set[str], keeps_documents: bool, redo: bool) -> None:
    if keeps_documents and "uuid_prefix" in changed and not redo:
        raise SetupError(
            "These inputs are in the index under another `uuid_prefix`, and would be there twice. "
            "Give the earlier prefix or another `index`, or add `redo` if that is what you want."
        )
    logger.warning("Changed since the last run: %s. Its shards are done again.", listed(changed))
    if keeps_documents and "enrich" in changed:
        logger.warning("A page that is now dropped or fails stays in the index as it was.")
    if keeps_documents and changed & {"uuid_prefix", "id_column", *Selection().settings()}:
        logger.warning("The index keeps the documents that it got from the earlier run.")
