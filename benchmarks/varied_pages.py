"""Makes a crawl of any size from real pages, each with an address and some words of its own."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from isal import igzip
from measuring import HERE
from warcio import ArchiveIterator
from xopen import xopen

_DATA = HERE.parents[1] / "shared" / "data"
SAMPLES = [
    _DATA / "extraction" / "pages.warc.gz",
    _DATA / "page_types" / "pages.warc.zst",
    _DATA / "news" / "pages.warc.zst",
]
_PAGES_A_FILE = 5_000
_MADE_UP_WORDS, _ADDED_TO_A_PAGE = 300_000, 40
_SITES_FOR_A_HOST = 4
_CAPTURED_AGAIN, _MIRRORED = 0.04, 0.02
"""Shares of the pages, so that a search has something to collapse."""

# No index holds these parts, and reading them would slow the build.
_UNINDEXED = re.compile(
    rb"<(script(?![^>]*ld\+json)|style|svg)\b.*?</\1>", re.DOTALL | re.IGNORECASE
)
_SENTENCE_END = re.compile(rb"(?=</p>)|(?<=[a-z])(?=\. [A-Z])")
_RECORD = (
    b"WARC/1.0\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:page:%d>\r\nWARC-Target-URI: %b\r\n"
    b"WARC-Date: %b\r\nContent-Type: application/http; msgtype=response\r\n"
    b"Content-Length: %d\r\n\r\n%b\r\n\r\n"
)


class Sample(NamedTuple):
    host: str
    path: str
    media_type: str
    pieces: list[bytes]
    """Its HTML, divided where a word can be added."""


def write_crawl(samples: Sequence[Path], pages: int, folder: Path) -> None:
    records = _records([one for path in samples for one in _read(path)], pages)
    for start in range(0, pages, _PAGES_A_FILE):
        with (folder / f"{start:09}.warc.gz").open("wb") as file:
            for _, record in zip(range(_PAGES_A_FILE), records, strict=False):
                file.write(igzip.compress(record, 1))


def _read(path: Path) -> Iterator[Sample]:
    with xopen(path, "rb", threads=0) as stream:
        for record in ArchiveIterator(stream):
            if record.rec_type == "response":
                url = urlsplit(record.rec_headers["WARC-Target-URI"])
                html = _UNINDEXED.sub(b"", record.content_stream().read())
                media_type = record.http_headers.get_header("Content-Type", "text/html")
                yield Sample(url.netloc, url.path or "/", media_type, _SENTENCE_END.split(html))


def _records(samples: list[Sample], pages: int) -> Iterator[bytes]:
    chance = random.Random(0)
    chance.shuffle(samples)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    words = [f" {''.join(chance.choices(syllables, k=4))}".encode() for _ in range(_MADE_UP_WORDS)]
    zipf = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))

    def varied(sample: Sample) -> bytes:
        pieces = sample.pieces.copy()
        for word in chance.choices(words, cum_weights=zipf, k=_ADDED_TO_A_PAGE):
            pieces[chance.randrange(max(1, len(pieces) - 1))] += word
        return b"".join(pieces)

    for number in range(pages):
        kind = chance.random() if number else 1
        if kind >= _CAPTURED_AGAIN + _MIRRORED:
            sample = samples[number % len(samples)]
            site = f"s{chance.randrange(_SITES_FOR_A_HOST)}.{sample.host.removeprefix('www.')}"
            url, html = f"https://{site}/{number}{sample.path}", varied(sample)
        elif kind < _CAPTURED_AGAIN:
            html = varied(sample)
        else:
            url = f"https://mirror.example/{number}{sample.path}"
        date = f"{chance.randint(2010, 2024)}-{chance.randint(1, 12):02}-15T12:00:00Z"
        block = f"HTTP/1.1 200 OK\r\nContent-Type: {sample.media_type}\r\n\r\n".encode() + html
        yield _RECORD % (number, url.encode(), date.encode(), len(block), block)
