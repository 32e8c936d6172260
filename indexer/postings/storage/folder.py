"""An index's folder. Its manifest appears last, and names a file that is already whole."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from indexer.cluster.stages import Pool
from indexer.common.errors import SetupError
from indexer.common.storage import OWN_FOLDER, fingerprint, parse_manifest, publishing
from indexer.postings.building.assembling import merge_index
from indexer.postings.text.analysis import Analysis, stemmer_version

FORMAT_VERSION = 1
MANIFEST = "postings.json"

_FILE = "index-{}.postings"


def read_manifest(folder: Path) -> dict[str, Any] | None:
    path = folder / MANIFEST
    try:
        stored = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    return parse_manifest(stored, path, FORMAT_VERSION)


def no_index(folder: Path) -> SetupError:
    if (folder / OWN_FOLDER / MANIFEST).exists():
        return SetupError(
            f"The index in {folder} is not finished. Run `warcdex postings build` again to go on."
        )
    return SetupError(
        f"{folder} holds no inverted index. Give the folder that `warcdex postings build` "
        "had as `to`, and then the query."
    )


def manifest_if_made_of(folder: Path, runs: Sequence[Path]) -> dict[str, Any] | None:
    manifest, path = read_manifest(folder), folder / _file_name(runs)
    if manifest and manifest["file"] == path.name and path.exists():
        return manifest if path.stat().st_size == manifest["bytes"] else None
    return None


def publish_index(
    folder: Path,
    runs: Sequence[Path],
    analysis: Analysis,
    pool: Pool,
    trial: bool = False,
) -> dict[str, Any]:
    """Only one process at a time may call it. An earlier index stays until this one is whole."""
    path, scratch = folder / _file_name(runs), folder / OWN_FOLDER / "merge"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        with publishing(path, scratch) as file:
            figures = merge_index(runs, file, scratch, pool)
        manifest = {
            "format_version": FORMAT_VERSION,
            "file": path.name,
            "bytes": path.stat().st_size,
            "trial": trial,
            **figures,
            "stemmer_version": stemmer_version(),
            "analysis": analysis.stored(),
        }
        with publishing(folder / MANIFEST, scratch) as file:
            file.write(json.dumps(manifest, ensure_ascii=False).encode())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    for former in set(folder.glob(_FILE.format("[0-9a-f]" * 16))) - {path}:
        former.unlink()
    return manifest


def _file_name(runs: Sequence[Path]) -> str:
    stamps = [(run.parent.name, run.name, (s := run.stat()).st_size, s.st_mtime_ns) for run in runs]
    return _FILE.format(fingerprint(stamps))
