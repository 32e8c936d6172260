"""Upkeep on any server: look at a document, and write only if it is still as it was seen."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from indexer.common.backoff import Backoff
from indexer.common.parts import in_parts
from indexer.document.capture import Origin
from indexer.document.document import Document
from indexer.document.languages import UNKNOWN, field_suffix
from indexer.sinks.item import REVISION
from indexer.sinks.originals import originals_in
from indexer.sinks.sending import stopped
from indexer.sinks.size_limits import MAX_FIELD_CHARACTERS, within_limits
from indexer.sinks.store import (
    ANCHORS,
    LENGTH,
    ORIGIN,
    PAGE,
    Change,
    Fields,
    Filter,
    Store,
    Stored,
    in_loads,
)
from indexer.sinks.upkeep import Ending, Move, Signals, Upkeep, Wanted

_FILE = "source_file"
_FOR_SIGNALS = (*ORIGIN, LENGTH, "lang", "spam_rank", "page_rank", f"{ANCHORS}*")
# Each document may bring thousands of anchor texts.
_CHANGES_A_REQUEST = 250
# A server takes only so many terms, and the answers are checked anyway.
_FILES_A_REQUEST = 10_000

Told = TypeVar("Told", Ending, Move, Signals)


class StoreUpkeep(Upkeep):
    def __init__(self, store: Store) -> None:
        self._store = store

    def stored_uuid(self, uuid: str, url: str) -> str:
        return uuid

    def delete(self, uuids: Iterable[str], files: Collection[str]) -> list[str]:
        is_due = partial(_is_from, frozenset(files))
        return [one for part in in_parts(uuids, PAGE) for one in self._remove(part, _FILE, is_due)]

    def end(self, endings: Iterable[Ending]) -> list[str]:
        def is_due(told: dict[str, list[Ending]], seen: Stored) -> bool:
            return any(self._is_ended(seen, ending) for ending in told[seen.uuid])

        return [
            one
            for told in map(_by_uuid, in_parts(endings, PAGE))
            for one in self._remove(list(told), REVISION, partial(is_due, told))
        ]

    def set_signals(self, signals: Iterable[Signals]) -> int:
        return self._change(signals, _FOR_SIGNALS, self._differences)

    def move(self, moves: Iterable[Move]) -> None:
        self._change(moves, (*ORIGIN, LENGTH), _new_origin)

    def originals(self, wanted: Sequence[Wanted]) -> Iterator[Document | None]:
        return originals_in(self._store, wanted)

    def wiki_pages(self, host: str, except_files: Collection[str]) -> Iterator[tuple[str, int]]:
        files = frozenset(except_files)
        some = sorted(files)[:_FILES_A_REQUEST]
        wanted = Filter({"warc_target_hostname": [host]}, having=REVISION, except_files=some)
        for found in self._store.find(wanted, (_FILE, REVISION)):
            if not _is_from(files, Stored(found["uuid"], found, None)):
                yield found["uuid"], found[REVISION]

    def _is_ended(self, seen: Stored, ending: Ending) -> bool:
        if ending.revision is not None and (revision := seen.fields.get(REVISION)) is not None:
            return bool(revision <= ending.revision)
        return bool(ending.date) and self._is_before(seen, ending.date)

    def _is_before(self, seen: Stored, date: str) -> bool:
        """Only where a document stands for its address does a later date end it."""
        return False

    def _change(
        self,
        news: Iterable[Told],
        names: Sequence[str],
        differences: Callable[[Stored, list[Told]], Fields],
    ) -> int:
        def write(told: dict[str, list[Told]], seen: list[Stored]) -> tuple[int, list[str]]:
            changes = [Change(one, differences(one, told[one.uuid])) for one in seen]
            due = [(one, one.seen.fields) for one in changes if one.fields]
            return len(due), [uuid for load in in_loads(due) for uuid in self._store.change(load)]

        return sum(
            len(self._settle(list(told), names, partial(write, told)))
            for told in map(_by_uuid, in_parts(news, _CHANGES_A_REQUEST))
        )

    def _remove(self, uuids: list[str], name: str, is_due: Callable[[Stored], bool]) -> list[str]:
        def write(seen: list[Stored]) -> tuple[int, list[str]]:
            due = list(filter(is_due, seen))
            return len(due), self._store.remove(due) if due else []

        return self._settle(list(dict.fromkeys(uuids)), [name], write)

    def _settle(
        self,
        uuids: list[str],
        names: Sequence[str],
        write: Callable[[list[Stored]], tuple[int, list[str]]],
    ) -> list[str]:
        """`write` says how many were due, and which it wrote. The rest are looked at again."""
        written: list[str] = []
        stalled = Backoff(self._store.patience)
        while True:
            seen = self._store.look(uuids, names)
            due, done = write(seen)
            written += done
            if len(done) == due:
                return written
            uuids = sorted({one.uuid for one in seen}.difference(done))
            if done:
                stalled.reset()
            elif not stalled.wait():
                raise stopped(stalled.gave_up(f"The {self._store.place} takes no changes."))

    def _differences(self, seen: Stored, offered: list[Signals]) -> Fields:
        fitting = [one for one in offered if one.origin in (None, seen.origin)]
        if not fitting:
            return {}
        signals, held = fitting[-1], seen.fields
        ranks = {"spam_rank": signals.spam_rank, "page_rank": signals.page_rank}
        fields: Fields = {name: rank for name, rank in ranks.items() if rank != held.get(name)}
        texts = _as_sent(signals.anchor_texts)
        names = [name for name in held if name.startswith(ANCHORS)]
        if [held[name] for name in names] != ([texts] if texts else []):
            name = self._store.anchor_field(field_suffix(held.get("lang", UNKNOWN)))
            fields |= dict.fromkeys(names) | {name: texts or None}
            if len(texts) < len(signals.anchor_texts):
                fields["truncated"] = True
        return fields


def _new_origin(seen: Stored, moves: list[Move]) -> Fields:
    for _, old, (file, offset, skip) in moves:
        if old == seen.origin:
            return dict(zip(ORIGIN, (file, offset, skip or None), strict=True))
    return {}


def _as_sent(texts: list[str]) -> list[str]:
    if sum(map(len, texts)) + len(texts) <= MAX_FIELD_CHARACTERS:
        return list(texts)
    bare = Document(id="", origin=Origin("", 0), anchor_texts=texts)
    return within_limits(bare).document.anchor_texts


def _by_uuid(part: list[Told]) -> dict[str, list[Told]]:
    told = defaultdict(list)
    for one in part:
        told[one.uuid].append(one)
    return told


def _is_from(files: frozenset[str], seen: Stored) -> bool:
    """A member of a package is named PACKAGE!MEMBER, and either name may hold a ! too."""
    file = seen.origin.file
    while file and file not in files:
        file = file.rpartition("!")[0]
    return bool(file)
