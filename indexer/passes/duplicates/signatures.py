"""What is kept of a page to compare it with others, and when two pages are near copies.

The MinHash has one permutation: the shingles' hashes fall into bins, and each bin keeps its least.
"""

import re
import struct
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from indexer.document.document import Document
from indexer.extract.content_hash import content_hash, is_notice
from indexer.passes.duplicates.shingles import Shingles, mixed, shingles

Rows = NDArray[Any]

LEAST_SIMILARITY = 0.7
"""Jaccard's, of the shingles. One word changed in 17 gives about this much."""
LEAST_SIZE_RATIO = 0.9
"""A page with a tenth more text says something that the other does not."""

BINS = 256
# Pages at the least similarity share one of 16 bands of 5 bins in 95 of 100 cases.
BANDS, _BAND_BINS = 16, 5

SIGNATURE = np.dtype(
    [
        ("key", "<u8"),  # Finds the page's result.
        ("identity", "<u8"),
        ("rank", "<u8"),  # The lowest leads a group.
        ("size", "<u4"),  # In shingles.
        ("hash", "<u8", 2),
        ("bands", "<u8", BANDS),
        ("sketch", "u1", BINS),  # A byte of each bin's least hash, or 0 for an empty bin.
    ]
)
_HEAD = struct.Struct("<3QI")
_NO_TEXT = bytes(8 * BANDS + BINS)
_BIN_WIDTH = np.array(2**32 // BINS, np.uint32)
_BIN_STARTS = np.arange(BINS, dtype=np.uint32) * _BIN_WIDTH
_SKETCH_BYTES = np.arange(256).clip(1).astype(np.uint8)
# Far apart, since neighbouring bins of a short text have the same hash.
_BINS_OF_BANDS = 3 * np.arange(BANDS * _BAND_BINS).reshape(_BAND_BINS, BANDS).T
_FACTORS = mixed(np.arange(1, _BINS_OF_BANDS.size + 1, dtype=np.uint64)).reshape(BANDS, -1) | 1
_OUR_HASH = re.compile("[0-9a-f]{32}")
_MARKS = re.compile(r"[-#*>`|$\\]+")
_LONGEST_MARKED_NOTICE = 1000
_UNDATED = 2**33 - 1


def signature(document: Document) -> bytes:
    """A row of `SIGNATURE`."""
    hashes, identity = shingles(document.body, _salt(document)), _identity(document)
    rank = _seconds(document) << 31 | min(len(document.url), 255) << 23 | identity >> 41
    head = _HEAD.pack(key_of(document), identity, rank, len(hashes))
    return head + bytes.fromhex(_exact_hash(document)) + _minhash(hashes)


def key_of(document: Document) -> int:
    return _number(f"{document.uuid} {document.url} {document.content_hash}")


def similarities(one: Rows, other: Rows) -> NDArray[np.float64]:
    """Of pairs of signatures. 0 for those that are no near copies."""
    sketch, others = one["sketch"], other["sketch"]
    filled = np.count_nonzero(sketch | others, axis=1)
    shared = (filled - np.count_nonzero(sketch != others, axis=1)) / np.maximum(filled, 1)
    smaller, larger = (pick(one["size"], other["size"]) for pick in (np.minimum, np.maximum))
    are_copies = (shared >= LEAST_SIMILARITY) & (smaller >= LEAST_SIZE_RATIO * larger)
    return np.where(are_copies, shared, 0)


def _salt(document: Document) -> int:
    """Keeps notices apart that have different titles, however many marks Markdown has added."""
    body = document.body
    if len(body) > _LONGEST_MARKED_NOTICE or not is_notice(_MARKS.sub("", body)):
        return 0
    return _number("".join(document.title.split()))


def _minhash(hashes: Shingles) -> bytes:
    if not len(hashes):
        return _NO_TEXT
    # An empty bin borrows the next bin's hash, for the bands only.
    least = hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap")
    sketch = _SKETCH_BYTES.take(least.astype(np.uint8))
    sketch *= least - _BIN_STARTS < _BIN_WIDTH
    bands = np.vecdot(least.take(_BINS_OF_BANDS), _FACTORS)
    return bytes(bands.astype("<u8", copy=False).tobytes() + sketch.tobytes())


def _exact_hash(document: Document) -> str:
    """An export may be from an earlier release, or its texts may have been edited."""
    if document.first_origin or not _OUR_HASH.fullmatch(document.content_hash):
        return content_hash(document.title, document.body, document.url)
    return document.content_hash


def _identity(document: Document) -> int:
    """The same for a page that is in several inputs. Tables may each number their rows from 1."""
    return _number(f"{document.uuid} {document.url or document.source.file}")


def _seconds(document: Document) -> int:
    """The earliest capture leads, so that a later crawl leaves earlier groups as they are."""
    with suppress(ValueError):
        time = datetime.fromisoformat(document.warc_date or document.date)
        seconds = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        return min(max(int(seconds), 0), _UNDATED)
    return _UNDATED


def _number(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="surrogatepass"))
