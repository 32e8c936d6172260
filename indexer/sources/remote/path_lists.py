"""Lists of archives, one path a line, such as Common Crawl's warc.paths.gz."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from indexer.common.errors import SetupError
from indexer.common.text_files import BadFile, filled_lines, open_text, pieces_of
from indexer.document.shard import Shard
from indexer.sources.remote.urls import is_s3, is_url, request_for, shown

_MAX_LINE_CHARACTERS = 8192
_SNIFFED_LINES = 5
_NO_PATH = re.compile(r"[\x00-\x1f<>]|: |^WARC/\d|^filedesc:")
# Few spaces, since the lines of a CDX index also end in an archive's name.
_ARCHIVE_PATH = re.compile(r"(?:\S+ ){0,5}\S*\.(?:w?arc|wacz|wet|wat)(?:\.\w+)*(?:\?\S*)?", re.I)


def is_path_list(file: BinaryIO) -> bool:
    """Whether a file begins with paths of archives. It is left at its start."""
    try:
        paths = list(islice(_paths(file), _SNIFFED_LINES))
    except BadFile:
        paths = []
    file.seek(0)
    return bool(paths) and all(map(_ARCHIVE_PATH.fullmatch, paths))


def shards_of_list(list_file: BinaryIO, name: str, base_url: str) -> list[Shard]:
    """Each listed file once. No server is asked, so remote files have size 0 and no stamp."""
    name = shown(name)
    try:
        paths = list(_paths(list_file))
    except BadFile as problem:
        raise SetupError(
            f"{name} is not a list of paths: {problem}. "
            "With `base_url`, give a file such as warc.paths.gz, with one path a line."
        ) from None
    if not paths:
        raise SetupError(f"{name} lists no files. Write one path a line.")
    if is_url(base_url):
        request_for(base_url)  # Refuses a scheme that cannot be read.
    else:
        base_url = os.path.abspath(os.path.expanduser(base_url))  # noqa: PTH100, PTH111
        if not Path(base_url).is_dir():
            raise SetupError(
                f"`base_url` {base_url.rpartition('@')[2].partition('?')[0]} is neither a folder "
                "nor a URL. A URL begins with https://, http:// or s3://."
            )
    return [_shard(path) for path in dict.fromkeys(_join(base_url, path) for path in paths)]


def _paths(file: BinaryIO) -> Iterator[str]:
    file.seek(0)
    with open_text(pieces_of(file)) as text:
        # A file's name need not be UTF-8.
        for number, line in filled_lines(text, _MAX_LINE_CHARACTERS, any_bytes=True):
            path = line.strip().strip('"')
            if path and not path.startswith("#"):
                if _NO_PATH.search(path):
                    raise BadFile(f"line {number} is no path")
                yield path


def _join(base: str, path: str) -> str:
    if is_url(path):
        return path
    path = path.removeprefix("./").lstrip("/")
    if not is_url(base) or is_s3(base):
        return f"{base.rstrip('/')}/{path}"
    folder, mark, query = base.partition("?")
    path = quote(path, safe="/%=:@+,!$&'()*;", errors="surrogateescape")
    return f"{folder.rstrip('/')}/{path}{mark}{query}"


def _shard(path: str) -> Shard:
    if not is_url(path):
        with suppress(OSError):  # Reading it will say why.
            status = Path(path).stat()
            return Shard(path, status.st_size, str(status.st_mtime_ns))
    return Shard(path, 0, "")
