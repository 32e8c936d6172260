"""The run folder. docs/runs.md describes its files."""

import json
import logging
from pathlib import Path
from typing import Any

from indexer.document.capture import Origin
from indexer.document.shard import Shard
from indexer.document.storage import fingerprint, open_manifest, publish_once, publishing
from indexer.document.tally import Tally
from indexer.extract.language import PY3LANGID, LanguageModel, find_language_model
from indexer.run.ledger import Ledger

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


class RunFolder:
    def __init__(self, path: Path) -> None:
        open_manifest(path / "run.json", FORMAT_VERSION)
        self.path = path
        self.ledger = Ledger(path / "ledger")

    def language_model(self, choice: str | None, redo: bool) -> LanguageModel:
        """The model that the run began with, unless the user chooses anew."""
        stored = self.path / "language-model"
        if choice or redo:
            model = find_language_model(choice)
            with publishing(stored) as file:
                file.write(model.fasttext or b"")
            return model
        if not stored.exists():
            content = publish_once(stored, find_language_model(None).fasttext or b"")
        elif not (content := stored.read_bytes()):
            logger.info("This run keeps %s, the language detector that it began with.", PY3LANGID)
        return LanguageModel(content or None)

    def store_settings(self, settings: dict[str, Any]) -> str:
        """Returns the fingerprint by which they are found again."""
        key = fingerprint(settings)
        publish_once(self.path / "settings" / f"{key}.json", json.dumps(settings).encode())
        return key

    def settings(self, key: str) -> dict[str, Any]:
        stored: dict[str, Any] = json.loads((self.path / "settings" / f"{key}.json").read_bytes())
        return stored

    def log_problems(self, shard: Shard, tally: Tally) -> None:
        failures = [_line(f.origin, id=f.id, reason=f.reason) for f in tally.failures]
        self._replace_log("failures", shard, failures)
        self._replace_log("damage", shard, [_line(d.origin, reason=d.reason) for d in tally.damage])

    def _replace_log(self, kind: str, shard: Shard, lines: list[bytes]) -> None:
        path = self.path / kind / f"{shard.name}.jsonl"
        if lines:
            with publishing(path) as file:
                file.writelines(lines)
        else:
            path.unlink(missing_ok=True)


def _line(origin: Origin, **details: str) -> bytes:
    return f"{json.dumps(origin._asdict() | details)}\n".encode()
