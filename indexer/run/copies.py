"""Keeps one output for an archive that an export has met under several names.

A copy is known by its records, once they have been read. That serves remote files too, and needs
neither the original nor a second reading.
"""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from indexer.document.shard import Shard, file_in_name
from indexer.document.tally import Skip
from indexer.run.counts import Summary
from indexer.run.ledger import Entry
from indexer.run.losses import lost_documents, lost_values
from indexer.run.resume import Account
from indexer.sources.remote import is_url

logger = logging.getLogger(__name__)

_FILES_NAMED = 5
_COPY = Skip.ARCHIVE_COPY.value
# What crawlers and downloaders call a file while they write it.
_UNFINISHED = re.compile(r"\.(?:open|tmp|part|partial|crdownload)\Z")


@dataclass
class _File:
    """One whose shards are all done."""

    entries: list[Entry]

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @cached_property
    def digest(self) -> tuple[int, int] | None:
        """The same however the file was divided. Version 1 of the ledger has none."""
        contents = [entry.content for entry in self.entries if entry.content]
        return (
            (sum(int(each.digest, 16) for each in contents) % 2**128, self.records)
            if contents
            else None
        )

    @property
    def records(self) -> int:
        return sum(entry.counts.records for entry in self.entries if entry.counts)

    @property
    def documents(self) -> int:
        return sum(entry.documents for entry in self.entries)

    @property
    def is_copy(self) -> bool:
        return self.first.is_copy

    @cached_property
    def is_gone(self) -> bool:
        return not (is_url(self.first.file) or os.path.exists(self.first.file))  # noqa: PTH110

    @property
    def rank(self) -> tuple[object, ...]:
        """The lowest stays. Batches that end at once agree on it, so one always does."""
        return self.is_gone, -self.documents, self.first.started, self.first.file


def _finished_files(account: Account) -> list[_File]:
    parts = defaultdict(list)
    for entry in account.folder.ledger.entries(account.destination):
        if entry.key:
            parts[file_in_name(entry.shard)].append(entry)
    files = [_File(sorted(entries, key=lambda entry: entry.shard)) for entries in parts.values()]
    return [file for file in files if _is_whole(file.entries)]


def _is_whole(entries: list[Entry]) -> bool:
    if not all(entry.counts and not entry.trial for entry in entries):
        return False
    contents = [entry.content for entry in entries if entry.content]
    is_uniform = len({entry.settings for entry in entries}) == 1
    return is_uniform and {each.size for each in contents} <= {sum(c.length for c in contents)}


def orphaned_copies(account: Account, shards: list[Shard], pending: list[Shard]) -> list[Entry]:
    """Those among `shards` whose original is no longer in the export, or is about to change."""
    changing = {file_in_name(shard.name) for shard in pending}
    files, own = _finished_files(account), {shard.name for shard in shards}
    staying = {
        (file.digest, file.first.settings)
        for file in files
        if not file.is_copy and file_in_name(file.first.shard) not in changing
    }
    backed = {
        entry.shard
        for file in files
        if (file.digest, file.first.settings) in staying
        for entry in file.entries
    }
    entries = account.folder.ledger.entries(account.destination)
    return [e for e in entries if e.is_copy and e.shard in own and e.shard not in backed]


def drop_copies(account: Account, corpus: list[Shard], summary: Summary) -> None:
    files = [file for file in _finished_files(account) if file.documents]
    dropped = {id(file): (file, kept) for file, kept in _surplus(account, files, corpus)}
    for number, (file, kept) in enumerate(dropped.values()):
        if number < _FILES_NAMED:
            logger.info(
                "%s is the same archive as %s. Its pages are in the export once.",
                *(file.first.file, kept.first.file),
            )
        if (
            file.digest == kept.digest
            and file.first.settings == kept.first.settings
            and not file.is_gone
        ):
            account.discard_outputs(file.entries)
            account.folder.ledger.append(map(_as_copy, file.entries))
        else:
            account.retire(file.entries)
        if just_now := sum(e.documents for e in file.entries if e.started == account.started):
            summary.indexed -= just_now
            summary.skipped[_COPY] = summary.skipped.get(_COPY, 0) + just_now


def _surplus(
    account: Account, files: list[_File], corpus: list[Shard]
) -> Iterator[tuple[_File, _File]]:
    """Each file whose documents another one holds too, with that one."""
    current = sorted(
        (f for f in files if f.first.settings == account.settings), key=lambda f: f.rank
    )
    by_digest = {file.digest: file for file in reversed(current) if file.digest}
    by_name = defaultdict(list)
    for file in current:
        by_name[_file_name(file.first.file)].append(file)
    shards = {shard.name: shard for shard in corpus}
    for file in files:
        name = _file_name(_UNFINISHED.sub("", file.first.file))
        namesakes = by_name[name] if not file.digest or _UNFINISHED.search(file.first.file) else ()
        kept = by_digest.get(file.digest) if file.digest else None
        if kept is None or kept is file:
            kept = next((each for each in namesakes if _has_become(file, each, shards)), None)
        if kept and kept.documents >= file.documents and _loses_nothing(account, file):
            yield file, kept


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _has_become(earlier: _File, later: _File, shards: dict[str, Shard]) -> bool:
    """Whether it has lost an ending such as .open, or was moved before digests were kept."""
    old, new = earlier.first, later.first
    if old.file == new.file or later.is_gone or not earlier.is_gone:
        return False
    if old.content and new.content:
        return old.content.first_page == new.content.first_page
    shard = shards.get(new.shard)
    has_its_size_and_time = shard and replace(shard, path=old.file).key == old.key
    return bool(has_its_size_and_time) or _UNFINISHED.sub("", old.file) == new.file


def _loses_nothing(account: Account, file: _File) -> bool:
    if file.first.settings == account.settings:
        return True
    both = account.folder.settings(file.first.settings), account.folder.settings(account.settings)
    is_earlier = file.first.started < account.started
    return is_earlier and not any((*lost_values(*both), *lost_documents(*both)))


def _as_copy(entry: Entry) -> Entry:
    assert entry.counts
    skipped = entry.counts.skipped | {_COPY: entry.counts.indexed + entry.counts.failed}
    counts = replace(entry.counts, indexed=0, failed=0, matched={}, skipped=skipped)
    return replace(entry, counts=counts, retried=())
