"""Finds what the ledger knows of a file, however the file was divided and named then."""

import os
from collections import defaultdict
from dataclasses import replace
from posixpath import basename

from indexer.document.shard import Shard, file_in_name
from indexer.run.state.call_records import read_calls, read_corpus
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account
from indexer.sources.remote import is_url

# Heritrix and others add this to a file's name while they write it.
_UNFINISHED = ".open"


def predecessors(account: Account, shards: list[Shard]) -> dict[str, list[Entry]]:
    """For each file of these shards that has any, by `file_in_name`."""
    by_file = defaultdict(list)
    for entry in account.folder.ledger.entries(account.destination):
        if entry.key:
            by_file[file_in_name(entry.shard)].append(entry)
    own = {file_in_name(shard.name): shard for shard in shards}
    found = {name: by_file.pop(name) for name in own.keys() & by_file.keys()}
    base_names = {basename(s.source_file) + end for s in own.values() for end in ("", _UNFINISHED)}
    gone = {
        name
        for name, (entry, *_) in by_file.items()
        if basename(entry.file) in base_names and is_gone(entry.file)
    }
    places = _places(account, gone) if gone else {}
    for name, shard in own.items() if by_file else ():
        then = shard.in_version_1()
        if then and then.name in by_file and _is_of_version_1(then, by_file[then.name][0]):
            found.setdefault(name, []).extend(by_file.pop(then.name))
        if gone and not is_url(shard.path):
            unfinished = replace(shard, path=shard.path + _UNFINISHED, part=None).name
            for former in {unfinished, *places.get(_signs(shard), ())} & gone:
                found.setdefault(name, []).extend(by_file.pop(former, ()))
    return found


def is_gone(path: str) -> bool:
    return not (is_url(path) or os.path.exists(path))  # noqa: PTH110 - Path's may raise.


def _signs(file: Shard) -> tuple[str, int, str]:
    """What moving a file leaves as it is."""
    return basename(file.source_file), file.size, file.stamp


def _places(account: Account, names: set[str]) -> dict[tuple[str, int, str], set[str]]:
    """These files' names, by the signs that they had in any call."""
    calls = read_calls(account.folder.path)
    places = defaultdict(set)
    for call in {c.corpus: c for c in calls if c.destination == account.destination}.values():
        for shard in read_corpus(account.folder.path, call):
            if (name := file_in_name(shard.name)) in names:
                places[_signs(shard)].add(name)
    return places


def _is_of_version_1(url: Shard, entry: Entry) -> bool:
    """Where that version kept nothing of the query, the name may be that of another file."""
    return not entry.started and ("?" in url.source_file or url.key == entry.key)
