"""Which shards are done.

Each call appends to a file of its own, so batches need no locks, and a kill tears at most the last
line. A shard's latest entry counts.
"""

import os
import secrets
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from indexer.document.counts import Counts
from indexer.document.tally import Skip
from indexer.passes.captures.capture_list import Figures
from indexer.run.state.digests import Content


@dataclass(frozen=True, slots=True)
class Entry:
    shard: str
    """The shard's name."""
    file: str
    key: str
    """The shard's key, which changes with its content."""
    destination: str
    settings: str
    """The fingerprint of the settings that shape documents."""
    counts: Counts | None
    """None where the shard was opened again."""
    generation: int = 0
    """Orders a shard's entries, since the clocks of a cluster cannot."""
    retried: Sequence[str] = ()
    """`outputs`, once a retry has added to them."""
    started: float = 0
    """When the call that did the shard began. Version 1 has none of the fields from here on."""
    trial: bool = False
    content: Content | None = None
    earlier: Counts | None = None
    """What a reopened shard had given, which stays until it is done again."""
    results: str = ""
    """Names what the comparison of all shards gave it."""
    listed: Figures | None = None
    """Of its capture list."""
    resolved: Counts | None = None
    """What its revisits have added to `counts`, once their originals have been looked for."""
    marks: str = ""
    """Names the file that says which original each revisit has."""
    is_settled: bool = False
    """Whether the pages that have ended were taken away, after its own were written."""
    former_revisits: int = 0
    """The documents in the files of its revisits that stay until `resolved` is set."""
    has_new_flags: bool = False
    """Whether those were written with other settings, and the call had no `redo`."""

    @property
    def revisit_documents(self) -> int:
        return self.resolved.indexed if self.resolved else self.former_revisits

    @property
    def documents(self) -> int:
        """Of finished work, which a trial's is not."""
        counts = self.counts or self.earlier
        return counts.indexed if counts and not self.trial else 0

    @property
    def is_copy(self) -> bool:
        return bool(
            self.counts and not self.counts.indexed and Skip.ARCHIVE_COPY in self.counts.skipped
        )

    @property
    def outputs(self) -> Sequence[str]:
        """The names under which the sink took the shard's documents."""
        return self.retried or ([self.shard] if self.counts and self.counts.indexed else [])


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._own_file = folder / f"{secrets.token_hex(8)}.jsonl"
        self._latest: dict[tuple[str, str], Entry] = {}
        self._read: dict[Path, int] = {}
        folder.mkdir(parents=True, exist_ok=True)
        self.refresh()

    def refresh(self) -> None:
        """Reads what other calls have added."""
        for path in sorted(set(self._own_file.parent.glob("*.jsonl")) - {self._own_file}):
            with path.open("rb") as lines:
                lines.seek(self._read.setdefault(path, 0))
                for line in lines:
                    self._read[path] += len(line) if line.endswith(b"\n") else 0
                    if entry := _parse(line):
                        known = self.latest(entry.destination, entry.shard)
                        if known is None or known.generation <= entry.generation:
                            self._latest[entry.destination, entry.shard] = entry

    @property
    def has_grown(self) -> bool:
        """By this call."""
        return self._own_file.exists()

    def latest(self, destination: str, shard: str) -> Entry | None:
        return self._latest.get((destination, shard))

    def entries(self, destination: str) -> list[Entry]:
        return [entry for entry in self._latest.values() if entry.destination == destination]

    def reopen(self, entries: Iterable[Entry]) -> None:
        self.append(replace(e, counts=None, earlier=e.counts or e.earlier) for e in entries)

    def append(self, entries: Iterable[Entry]) -> None:
        lines = []
        for entry in entries:
            known = self.latest(entry.destination, entry.shard)
            entry = replace(entry, generation=known.generation + 1 if known else 0)
            self._latest[entry.destination, entry.shard] = entry
            lines.append(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
        if lines:
            with self._own_file.open("ab") as file:
                file.writelines(lines)
                file.flush()
                os.fsync(file.fileno())


_PARTS = dict.fromkeys(("counts", "earlier", "resolved"), Counts) | {
    "content": Content,
    "listed": Figures,
}


def _parse(line: bytes) -> Entry | None:
    try:
        fields = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    for name, kind in _PARTS.items():
        if fields.get(name):
            fields[name] = kind(**fields[name])
    for name in ("destination", "settings"):  # The same in nearly all.
        fields[name] = sys.intern(fields[name])
    return Entry(**fields)
