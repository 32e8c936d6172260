"""The pass over the input: a sorted run for each shard."""

import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from indexer.common.errors import SetupError
from indexer.common.storage import (
    OWN_FOLDER,
    fingerprint,
    open_manifest,
    publish_once,
    publishing,
)
from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.postings.building.inverting import Inverter
from indexer.postings.building.merging import merge_runs
from indexer.postings.storage.folder import FORMAT_VERSION, MANIFEST, read_manifest
from indexer.postings.text.analysis import Analysis, stemmer_version
from indexer.sinks.sink import FileSink, Write, writing_to

_ANALYSIS = "analysis.json"


@dataclass(frozen=True)
class PostingsSink(FileSink):
    keeps_enrichments = False
    keeps_earlier_inputs = False

    folder: Path
    analysis: Analysis

    @classmethod
    def reopened(cls, folder: Path, key: str) -> Self:
        try:
            stored = json.loads((folder / OWN_FOLDER / "sorted" / key / _ANALYSIS).read_bytes())
        except FileNotFoundError:
            raise SetupError(
                f"The sorted runs in {folder} are gone. Run `warcdex postings build` again."
            ) from None
        return cls(folder, Analysis.from_stored(stored))

    @cached_property
    def key(self) -> str:
        """Runs with different keys have different terms, and cannot be merged."""
        return fingerprint(FORMAT_VERSION, self.analysis.stored(), stemmer_version())

    def prepare(self) -> str:
        read_manifest(self.folder)
        own = self.folder / OWN_FOLDER / MANIFEST
        manifest = open_manifest(own, FORMAT_VERSION, id=secrets.token_hex(8))
        with writing_to(self.folder):
            publish_once(self._sorted / _ANALYSIS, json.dumps(self.analysis.stored()).encode())
        return f"{manifest['id']}-{self.key}"

    def attach(self) -> str:
        return self.prepare()

    def outputs(self) -> list[str]:
        return sorted(path.stem for path in self._sorted.glob("*.run"))

    @contextmanager
    def open(self, name: str, tally: Tally) -> Iterator[Write]:
        inverter, spills = Inverter(self.analysis), list[Path]()

        def spill() -> None:
            nonlocal inverter
            spills.append(Path(scratch, str(len(spills))))
            with spills[-1].open("wb") as file:
                inverter.save(file, Path(scratch))
            inverter = Inverter(self.analysis)

        def write(document: Document) -> None:
            if inverter.is_full:
                spill()
            try:
                inverter.add(document)
            except ValueError as error:  # An export may have been edited.
                tally.fail(document.origin, document.id, f"Its date or UUID is not valid: {error}")
            else:
                tally.indexed += 1

        drafts = self._sorted / "drafts"
        with writing_to(self.folder):
            drafts.mkdir(parents=True, exist_ok=True)
            for abandoned in drafts.glob(f"{name}.*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with TemporaryDirectory(prefix=f"{name}.", dir=drafts) as scratch:
                yield write
                if not (spills or inverter.records):
                    return
                with publishing(self.path_of(name), Path(scratch)) as file:
                    if spills:
                        if inverter.records:
                            spill()
                        merge_runs(spills, file, Path(scratch))
                    else:
                        inverter.save(file, Path(scratch))

    def runs_of(self, shards: Iterable[Shard]) -> list[Path]:
        found = self.outputs_by_shard()
        return [self.path_of(name) for shard in shards for name in found.get(shard.name, ())]

    def drop_other_analyses(self) -> None:
        for folder in set(self._sorted.parent.iterdir()) - {self._sorted}:
            shutil.rmtree(folder, ignore_errors=True)

    def __getstate__(self) -> dict[str, object]:
        """Workers keep the driver's key."""
        return {"folder": self.folder, "analysis": self.analysis, "key": self.key}

    @property
    def _sorted(self) -> Path:
        return self.folder / OWN_FOLDER / "sorted" / self.key

    def path_of(self, name: str) -> Path:
        return self._sorted / f"{name}.run"
