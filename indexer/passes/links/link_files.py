"""What is kept of a shard: its pages, redirects and links, with URLs as keys."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import numpy as np
from numpy.typing import NDArray

from indexer.common.storage import publishing

FORMAT_VERSION = 1
"""Part of the scratch folder's name. Raise it too when a capture gives other links."""

ADDRESS = np.dtype([("url", "<u8"), ("host", "<u8")])
REDIRECT = np.dtype([("source", "<u8"), *ADDRESS.descr])
LINK = np.dtype([("page", "<u4"), *ADDRESS.descr, ("text", "<u4"), ("follow", "?")])
"""`page` and `text` are places in the chunk's lists."""
NO_PAGE = 2**32 - 1
"""The `page` of a link that is only an anchor text, as the title of a wiki's redirect is."""

Rows = NDArray[Any]


class Chunk(NamedTuple):
    """Some pages with all their links."""

    pages: Rows
    redirects: Rows
    links: Rows
    names: list[str]
    host_names: list[str]
    texts: list[str]
    """The first is the empty one."""


class LinkFile(NamedTuple):
    path: Path
    pages: int
    links: int
    anchors: int
    """The links that have a text."""


def addresses_path(path: Path) -> Path:
    """The pages and redirects once more, to be read without the links."""
    return path.with_suffix(".addresses")


def write_link_file(path: Path, chunks: Iterable[Chunk]) -> LinkFile:
    pages = links = anchors = 0
    with publishing(path) as file, publishing(addresses_path(path)) as addresses:
        for chunk in chunks:
            arrays = [rows.tobytes() for rows in chunk[:3]]
            msgpack.pack([*arrays, *chunk[3:]], file)
            msgpack.pack(arrays[:2], addresses)
            pages, links = pages + len(chunk.pages), links + len(chunk.links)
            anchors += int(np.count_nonzero(chunk.links["text"]))
    return LinkFile(path, pages, links, anchors)


def read_chunks(file: LinkFile) -> Iterator[Chunk]:
    for pages, redirects, links, *lists in _unpacked(file.path):
        arrays = np.frombuffer(pages, ADDRESS), np.frombuffer(redirects, REDIRECT)
        yield Chunk(*arrays, np.frombuffer(links, LINK), *lists)


def read_addresses(files: Iterable[LinkFile]) -> tuple[Rows, Rows]:
    """The pages, and the redirects."""
    pages, redirects = bytearray(), bytearray()
    for file in files:
        for more_pages, more_redirects in _unpacked(addresses_path(file.path)):
            pages += more_pages
            redirects += more_redirects
    return np.frombuffer(pages, ADDRESS), np.frombuffer(redirects, REDIRECT)


def _unpacked(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        yield from msgpack.Unpacker(file, max_buffer_size=0)
