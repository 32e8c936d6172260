"""The run folder. docs/reference/run-folder.md describes its files."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from indexer.common.errors import SetupError
from indexer.common.log import logging_into
from indexer.common.settings import as_stored
from indexer.common.storage import fingerprint, open_manifest, publish_once, publishing
from indexer.document.capture import Origin
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.language.model import PY3LANGID, LanguageModel, find_language_model
from indexer.run.state.ledger import Ledger
from indexer.signals.kinds import Kind, SideFile

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
OF_REVISITS = ".revisits"
"""After a shard's name, for the failure log and the outputs of its revisits."""
_ID_BYTES = 16


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._version = open_manifest(path / "run.json", FORMAT_VERSION)["format_version"]

    @cached_property
    def ledger(self) -> Ledger:
        """As it is when first asked for, with what this call has added since."""
        return Ledger(self.path / "ledger")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Encloses a call that writes to it."""
        with logging_into(self.path):
            try:
                # An older folder's files need no change, but get more fields.
                if self._version != FORMAT_VERSION:
                    with publishing(self.path / "run.json") as file:
                        file.write(json.dumps({"format_version": FORMAT_VERSION}).encode())
                yield
            except OSError as error:
                raise SetupError(
                    f"Cannot use {error.filename or self.path}: {error.strerror or error}. The run "
                    "and scratch folders need free space, and every worker must reach the scratch "
                    "folder. Then run the same command again."
                ) from error

    def language_model(self, choice: str | None, redo: bool) -> LanguageModel:
        """The model that the run began with, unless the user chooses anew."""
        if choice or redo:
            return find_language_model(choice)
        stored = self.path / "language-model"
        if not stored.exists():
            content = publish_once(stored, find_language_model(None).fasttext or b"")
        elif not (content := stored.read_bytes()):
            logger.info("This run keeps %s, the language detector that it began with.", PY3LANGID)
        return LanguageModel(content or None)

    def keep_language_model(self, model: LanguageModel) -> None:
        stored, content = self.path / "language-model", model.fasttext or b""
        if not stored.exists() or stored.read_bytes() != content:
            with publishing(stored) as file:
                file.write(content)

    def store_settings(self, settings: dict[str, Any], side_files: Sequence[SideFile] = ()) -> str:
        """Returns the fingerprint by which they are found again."""
        settings = as_stored(settings)
        key = fingerprint(settings)
        publish_once(self.path / "settings" / f"{key}.json", json.dumps(settings).encode())
        names = {kind: [s.file.name for s in side_files if s.kind is kind] for kind in Kind}
        publish_once(self.path / "settings" / f"{key}.sides", json.dumps(names).encode())
        return key

    def vary_settings(self, key: str, changes: dict[str, Any]) -> str:
        """As `store_settings`, for these with changes."""
        settings = as_stored(self.settings(key) | changes)
        varied, folder = fingerprint(settings), self.path / "settings"
        publish_once(folder / f"{varied}.json", json.dumps(settings).encode())
        publish_once(folder / f"{varied}.sides", (folder / f"{key}.sides").read_bytes())
        return varied

    def side_file_names(self, key: str) -> dict[str, Any]:
        """By kind. Version 1 kept none."""
        path = self.path / "settings" / f"{key}.sides"
        names = json.loads(path.read_bytes()) if path.exists() else {}
        return {f"{kind} files": files for kind, files in names.items()}

    def note_refusal(self, shard: Shard) -> None:
        with publishing(self.path / "refused" / shard.name):
            pass

    def refused_last(self, shards: list[Shard]) -> list[Shard]:
        """So that a few forbidden files, which stop a call, cannot hold up those behind them."""
        times = {path.name: path.stat().st_mtime for path in self.path.glob("refused/[!.]*")}
        return sorted(shards, key=lambda shard: times.get(shard.name, 0))

    def settings(self, key: str) -> dict[str, Any]:
        stored: dict[str, Any] = json.loads((self.path / "settings" / f"{key}.json").read_bytes())
        return {name.removeprefix("--").replace("-", "_"): value for name, value in stored.items()}

    def log_problems(self, shard: Shard, tally: Tally) -> None:
        self.log_failures(shard.name, tally)
        self.log_failures(shard.name + OF_REVISITS, Tally())
        damage = [_line(each.origin, reason=each.reason) for each in tally.damage]
        self._replace_log("damage", shard.name, damage)

    def log_failures(self, name: str, tally: Tally, adding: bool = False) -> None:
        lines = [f"{json.dumps(each)}\n".encode() for each in self.failures(name)] if adding else []
        lines += (_line(each.origin, id=each.id, reason=each.reason) for each in tally.failures)
        self._replace_log("failures", name, lines)

    def all_failures(self, shard: str) -> list[dict[str, Any]]:
        return self.failures(shard) + self.failures(shard + OF_REVISITS)

    def failures(self, name: str) -> list[dict[str, Any]]:
        try:
            log = (self.path / "failures" / f"{name}.jsonl").read_bytes()
        except FileNotFoundError:
            return []
        return [json.loads(line) for line in log.splitlines()]

    def has_failures(self, name: str) -> bool:
        return (self.path / "failures" / f"{name}.jsonl").exists()

    def failed_records(self, name: str) -> frozenset[Origin]:
        return frozenset(Origin(f["file"], f["offset"], f["skip"]) for f in self.failures(name))

    def store_ids(self, name: str, ids: bytes) -> None:
        """Not synced: a list that is lost only makes its shard be done again."""
        path = self.path / "ids" / name
        if ids:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(ids)
        else:
            path.unlink(missing_ok=True)

    def add_ids(self, name: str, ids: bytes) -> None:
        self.store_ids(name, self.ids(name) + ids)

    def count_ids(self, name: str) -> int:
        path = self.path / "ids" / name
        return path.stat().st_size // _ID_BYTES if path.exists() else 0

    def ids(self, name: str) -> bytes:
        try:
            return (self.path / "ids" / name).read_bytes()
        except FileNotFoundError:
            return b""

    def _replace_log(self, kind: str, name: str, lines: list[bytes]) -> None:
        path = self.path / kind / f"{name}.jsonl"
        if lines:
            with publishing(path) as file:
                file.writelines(lines)
        else:
            path.unlink(missing_ok=True)


def note_run_folder(own: Path, usual: Path) -> None:
    """A `run_dir` leaves a note beside the destination's usual run folder."""
    with suppress(OSError):  # A job may have no home folder that it can write.
        if own != usual:
            publish_once(_notes(usual) / fingerprint(str(own)), os.fsencode(own))


def run_folders_of(usual: Path) -> list[Path]:
    """All that have filled the destination whose usual run folder this is."""
    paths = {usual}
    with suppress(OSError):
        paths |= {Path(os.fsdecode(note.read_bytes())) for note in _notes(usual).glob("[!.]*")}
    return [path for path in sorted(paths) if os.access(path / "run.json", os.R_OK)]


def _notes(usual: Path) -> Path:
    return usual.with_name(f"{usual.name}.others")


def _line(origin: Origin, **details: str) -> bytes:
    return f"{json.dumps(origin._asdict() | details)}\n".encode()
