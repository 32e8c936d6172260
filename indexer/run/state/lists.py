"""The capture lists of one destination's shards, and the files that go with them."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from indexer.common.storage import publishing
from indexer.run.state.ledger import Entry


@dataclass(frozen=True)
class Lists:
    folder: Path

    def path(self, shard: str) -> Path:
        return self.folder / f"{shard}.list"

    def store(self, shard: str, data: bytes, earlier: Entry | None = None) -> None:
        """With `earlier`, in place of all that this entry had."""
        with publishing(self.path(shard)) as file:
            file.write(data)
        if earlier:
            self.discard_marks(earlier)

    def extend(self, shard: str, data: bytes) -> None:
        if data and self.path(shard).exists():
            self.store(shard, self.path(shard).read_bytes() + data)

    def discard(self, entry: Entry) -> None:
        self.path(entry.shard).unlink(missing_ok=True)
        self.discard_marks(entry)

    def marks(self, entry: Entry) -> bytes | None:
        """None if the entry has none, or they are gone."""
        path = self._marks_path(entry.marks)
        return path.read_bytes() if entry.marks and path.exists() else None

    def store_marks(self, marks: bytes) -> str:
        """Under a new name, so that they change together with the entry that has it."""
        name = secrets.token_hex(8)
        with publishing(self._marks_path(name)) as file:
            file.write(marks)
        return name

    def discard_marks(self, entry: Entry) -> None:
        self._marks_path(entry.marks).unlink(missing_ok=True)

    @property
    def former(self) -> Path:
        """Has a folder for each file whose earlier documents may have to go."""
        return self.folder / "former"

    @property
    def ended(self) -> Path:
        """Has the ids of the pages that were taken away though a shard gives them."""
        return self.folder / "ended"

    @property
    def left(self) -> Path:
        """Names the files whose documents have stayed because other inputs hold them."""
        return self.folder / "left"

    def _marks_path(self, name: str) -> Path:
        return self.folder / f"{name}.marks"
