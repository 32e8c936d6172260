"""Keeps one output for an archive that an export has met under several names.

A copy is known by its records, once they have been read. That serves remote files too, and needs
neither the original nor a second reading.
"""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from indexer.document.counts import Counts, Summary
from indexer.document.shard import Shard, file_in_name
from indexer.document.tally import Skip
from indexer.run.replacing.losses import lost_documents, lost_values
from indexer.run.replacing.predecessors import is_gone
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account

logger = logging.getLogger(__name__)

_FILES_NAMED = 5
_COPY = Skip.ARCHIVE_COPY.value
_OUTDATED = "outdated"
"""A key that no shard has."""


@dataclass
class _File:
    """One whose shards are all done, and whose outputs are there."""

    entries: list[Entry]

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def documents(self) -> int:
        return sum(entry.documents for entry in self.entries)

    def rank(self) -> tuple[object, ...]:
        """The lowest stays. Batches that end at once agree on it, so one always does."""
        is_stale = self.first.key == _OUTDATED or is_gone(self.first.file)
        return -self.documents, is_stale, self.first.started, self.first.file


def _finished_files(account: Account) -> dict[int, list[_File]]:
    """By digest, which is the same however a file was divided."""
    parts = defaultdict(list)
    for entry in account.folder.ledger.entries(account.destination):
        if entry.key:
            parts[file_in_name(entry.shard)].append(entry)
    files = defaultdict(list)
    for entries in parts.values():
        contents = [e.content for e in entries if e.content and not e.trial and account.is_whole(e)]
        is_uniform = len(contents) == len(entries) and len({e.settings for e in entries}) == 1
        if is_uniform and {each.size for each in contents} == {sum(c.length for c in contents)}:
            digest = sum(int(each.digest, 16) for each in contents) % 2**128
            files[digest].append(_File(sorted(entries, key=lambda entry: entry.shard)))
    return files


def orphaned_copies(account: Account, shards: list[Shard], pending: list[Shard]) -> list[Entry]:
    """Those among `shards` whose original is no longer in the export, or is about to change."""
    own, changing = {s.name for s in shards}, {file_in_name(s.name) for s in pending}
    entries = account.folder.ledger.entries(account.destination)
    copies = [entry for entry in entries if entry.is_copy and entry.shard in own]
    backed = set[str]()
    for twins in _finished_files(account).values() if copies else ():
        staying = [f for f in twins if f.documents and file_in_name(f.first.shard) not in changing]
        settings = {file.first.settings for file in staying}
        backed.update(e.shard for file in twins for e in file.entries if e.settings in settings)
    return [entry for entry in copies if entry.shard not in backed]


def hand_over_to_copies(account: Account, shards: list[Shard]) -> None:
    """An original that has changed leaves its output to a copy that still has the old pages."""
    heirs = defaultdict(list)
    for copy in account.folder.ledger.entries(account.destination):
        if copy.is_copy and copy.content:
            heirs[copy.content.digest].append(copy)
    for shard in shards if heirs else ():
        entry = account.entry(shard)
        if entry and entry.content and entry.key != shard.key and account.has_documents_of(entry):
            unchanged = (e for e in heirs[entry.content.digest] if not _is_link_to(e.file, shard))
            if heir := min(unchanged, key=lambda each: each.file, default=None):
                # Its documents name the original, so the copy is read again when it is an input.
                account.move(entry, replace(entry, shard=heir.shard, file=heir.file, key=_OUTDATED))


def _is_link_to(path: str, original: Shard) -> bool:
    try:
        return Path(path).samefile(original.path)
    except OSError:
        return False


def drop_copies(account: Account, redo: bool, summary: Summary) -> None:
    named = 0
    for twins in _finished_files(account).values():
        current = [file for file in twins if file.first.settings == account.settings]
        if len(twins) < 2 or not current:
            continue
        kept = min(current, key=_File.rank)
        for file in twins:
            if file is kept or not (file.documents and _is_surplus(file, kept, account, redo)):
                continue
            if (named := named + 1) <= _FILES_NAMED:
                logger.info(
                    "%s is the same archive as %s. Its pages are in the export once.",
                    *(file.first.file, kept.first.file),
                )
            _drop(file, account, summary)


def _is_surplus(file: _File, kept: _File, account: Account, redo: bool) -> bool:
    changes = account.changes_since(file.first)
    if not changes:
        return True
    if "uuid_prefix" in changes or file.first.started >= account.started:
        return False
    if redo and is_gone(file.first.file):
        return True
    both = account.folder.settings(file.first.settings), account.folder.settings(account.settings)
    return kept.documents >= file.documents and not any(
        (*lost_values(*both), *lost_documents(*both))
    )


def _drop(file: _File, account: Account, summary: Summary) -> None:
    if account.changes_since(file.first) or is_gone(file.first.file):
        account.retire(file.entries)
    else:
        account.discard_outputs(entry.shard for entry in file.entries)
        account.folder.ledger.append(map(_as_copy, file.entries))
    for counts in (e.counts for e in file.entries if e.counts and e.started == account.started):
        summary.indexed -= counts.indexed
        summary.skipped[_COPY] = summary.skipped.get(_COPY, 0) + counts.indexed
        for kind, pages in counts.matched.items():
            summary.matched[kind] -= pages


def _as_copy(entry: Entry) -> Entry:
    assert entry.counts
    skipped = dict(entry.counts.skipped)
    pages = entry.counts.indexed + entry.counts.failed + skipped.pop(Skip.ORIGINAL_MISSING, 0)
    skipped[_COPY] = pages
    counts = replace(entry.counts, indexed=0, failed=0, matched={}, skipped=skipped)
    return replace(entry, counts=counts, retried=(), resolved=Counts())


def warn_of_unknown_outputs(account: Account, corpus: list[Shard], destination: str) -> None:
    """Without a digest, it is not known whether they are of the same archives."""
    entries = account.folder.ledger.entries(account.destination)
    known = {
        file_in_name(each)
        for each in (*(s.name for s in corpus), *(e.shard for e in entries if e.started))
    }
    if others := [name for name in account.outputs if file_in_name(name) not in known]:
        logger.warning(
            "%s files in %s come from none of these inputs, such as %s. If they are of copies of "
            "these archives, delete them, or their pages are there twice.",
            *(f"{len(others):,}", destination, f"{min(others)}.*"),
        )
