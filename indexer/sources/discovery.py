"""Files as a source: turns the names of files, folders, globs and URLs into shards."""

import glob
import os
import re
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from indexer.common.errors import InputError, SetupError
from indexer.common.storage import EXPORT_MANIFEST, OWN_FOLDER, user_path
from indexer.document.exports import is_export_file
from indexer.document.shard import Shard
from indexer.sources.formats import find_format, format_at_start, is_named_like_archive
from indexer.sources.reading import open_file, open_stored
from indexer.sources.remote import Access, is_url, list_remote, shards_of_list
from indexer.sources.source import Archive, Inputs, Source
from indexer.sources.tables.table import is_named_like_table
from indexer.sources.warc.streams import is_spoilt

# The parts of a MapFile that hold no pages, though they are SequenceFiles too.
_MAPFILE_LOOKUP = re.compile(r".*/uri-r-\d+/data", re.DOTALL)
_UNFINISHED_DOWNLOAD = re.compile(r".*/\.[^/]+\.part", re.DOTALL)
_RENDERED_TEXT_FILE = re.compile(r"text(?:-\d+)?\.warc(?:\.gz)?")


class Found(NamedTuple):
    file: Shard
    named: bool
    """Whether the user named the file itself, not a folder or pattern that holds it."""


class Files(Source):
    """Local and remote ones, in any of the formats."""

    scheme = ""

    def list_shards(self, names: list[str], base_url: str | None, access: Access) -> Inputs:
        """With `base_url`, the inputs are lists of paths below it."""
        files = find_files(names)
        if base_url:
            listed = {s.path: s for file, _ in files for s in _listed(file, base_url, access)}
            return Inputs(_with_companions(_distinct([listed[path] for path in sorted(listed)])))
        shards, passed_over = [], []
        tables = {file.path for file, _ in find_files(_table_patterns(names))}
        for file, named in files:
            if named or file.path in tables or _is_archive(file, access):
                shards.append(file)
            else:
                passed_over.append(file.source_file)
        return Inputs(_with_companions(_distinct(shards)), passed_over)

    def open(self, shard: Shard, access: Access) -> AbstractContextManager[Archive]:
        return open_file(shard, access)

    def is_unchanged(self, shard: Shard) -> bool:
        """A remote file is checked against its stamp while it is read."""
        if is_url(shard.path):
            return True
        return Path(shard.path).exists() and [(shard.size, shard.stamp)] == [
            (file.size, file.stamp) for file, _ in find_files([shard.path])
        ]


def _table_patterns(inputs: Iterable[str]) -> Iterator[str]:
    """A pattern such as *.csv names its tables, and so does a folder that holds just an export."""
    for name in inputs:
        folder = user_path(name)
        if is_named_like_table(name) and glob.escape(name) != name and not os.path.isdir(folder):  # noqa: PTH112
            yield name
        elif os.path.exists(folder / EXPORT_MANIFEST):  # noqa: PTH110 - Path's raises for a long URL.
            files = map(str, _walk(folder, set()))
            if not any(map(is_named_like_archive, files)):
                yield from filter(is_export_file, map(str, folder.glob("[!.]*")))


def _distinct(shards: list[Shard]) -> list[Shard]:
    for name, count in Counter(shard.source_file for shard in shards).most_common(1):
        if count > 1:
            raise SetupError(
                f"{count} inputs are {name} once their credentials are left out, so they cannot "
                "be told apart. Name each file once, or download them first."
            )
    return shards


def _listed(path_list: Shard, base_url: str, access: Access) -> list[Shard]:
    try:
        with open_stored(path_list, access) as file:
            return shards_of_list(file, path_list.source_file, base_url)
    except InputError as error:
        raise SetupError(str(error)) from error
    except OSError as error:
        raise SetupError(f"Cannot read {path_list.source_file}: {error.strerror}.") from error


def _with_companions(shards: list[Shard]) -> list[Shard]:
    texts = defaultdict(list)
    for shard in shards:
        folder, _, name = shard.path.rpartition("/")
        if _RENDERED_TEXT_FILE.fullmatch(name):
            texts[folder].append(shard)
    for number, shard in enumerate(shards):
        beside = texts.get(shard.path.rpartition("/")[0])
        if beside and shard not in beside:
            shards[number] = replace(shard, companions=tuple(beside))
    return shards


def find_files(names: Iterable[str]) -> list[Found]:
    """Each file once, in the order of the paths, however the names overlap."""
    found: dict[object, Found] = {}
    for name in names:
        if is_url(name):
            for shard, named in list_remote(name):
                if named or shard.path not in found:
                    found[shard.path] = Found(shard, named)
            continue
        for path, named in _expand(name):
            try:
                status = path.stat()
            except OSError:  # Reading it will say why, if it is wanted.
                found[path] = Found(Shard(str(path), 0, ""), named)
                continue
            if stat.S_ISREG(status.st_mode):
                identity = (status.st_dev, status.st_ino) if status.st_ino else path
                if named or identity not in found:
                    shard = Shard(str(path), status.st_size, str(status.st_mtime_ns))
                    found[identity] = Found(shard, named)
            elif named:
                raise SetupError(f"{name} is a pipe or a device. Save its content to a file first.")
    return sorted(found.values(), key=lambda each: each.file.source_file)


def _expand(name: str) -> Iterator[tuple[Path, bool]]:
    expanded = os.path.expanduser(name)  # noqa: PTH111 - Path("") would be the working directory.
    exists = os.path.lexists(expanded)
    matches = [expanded] if exists else sorted(glob.glob(expanded, recursive=True))  # noqa: PTH207
    if not matches:
        problem = "matches no file" if glob.escape(name) != name else "does not exist"
        raise SetupError(f"{name or 'An empty path'} {problem}. Check the path.")
    for match in matches:
        # Links are kept as typed: the files behind them are often named by a hash.
        path = Path(os.path.abspath(match))  # noqa: PTH100
        if path.is_dir():
            yield from ((file, False) for file in _walk(path, set()))
        else:
            yield path, exists


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    try:
        with os.scandir(folder) as scan:
            entries = sorted((entry.name, entry.is_dir()) for entry in scan)
    except OSError as error:
        raise SetupError(
            f"Cannot list {folder}: {error.strerror}. Make it readable, or name the files."
        ) from error
    for name, is_folder in entries:
        if not is_folder:
            yield folder / name
        elif name not in (OWN_FOLDER, "lost+found"):
            yield from _walk(folder / name, visited)


def _is_archive(file: Shard, access: Access) -> bool:
    if is_named_like_archive(file.path):
        return True
    if _MAPFILE_LOOKUP.fullmatch(file.path) or _UNFINISHED_DOWNLOAD.fullmatch(file.path):
        return False
    try:
        with open_stored(file, access) as stream:
            return bool(format_at_start(stream) or (is_spoilt(stream) and find_format(stream)))
    except FileNotFoundError:
        return False
    except (OSError, InputError):  # It may hold pages, so it must not be passed over in silence.
        return True
