"""The link files in the scratch folder, by which a run resumes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from indexer.common.storage import publishing
from indexer.document.shard import Shard
from indexer.passes.links.link_files import LinkFile, addresses_path
from indexer.run.state.counts import Counts


class Collected(NamedTuple):
    file: LinkFile
    counts: Counts


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, shard: Shard) -> Path:
        return self.folder / f"{shard.key}.links"

    def mark_done(self, shard: Shard, collected: Collected) -> None:
        path, *sizes = collected.file
        receipt = {"sizes": sizes, "counts": vars(collected.counts), "bytes": _stored_bytes(path)}
        with publishing(self._receipt(shard)) as file:
            file.write(json.dumps(receipt).encode())

    def find(self, shard: Shard) -> Collected | None:
        path = self.path(shard)
        try:
            receipt = json.loads(self._receipt(shard).read_bytes())
            if receipt["bytes"] != _stored_bytes(path):
                return None
        except (FileNotFoundError, ValueError):
            return None
        return Collected(LinkFile(path, *receipt["sizes"]), Counts(**receipt["counts"]))

    def _receipt(self, shard: Shard) -> Path:
        return self.path(shard).with_suffix(".json")


def _stored_bytes(path: Path) -> int:
    return path.stat().st_size + addresses_path(path).stat().st_size
