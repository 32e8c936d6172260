"""The hash that copies of a page share."""

from xxhash import xxh3_128_hexdigest

from indexer.common.composing import composed
from indexer.extract.passes import without_spaces


def content_hash(title: str, body: str, url: str) -> str:
    """The document's format version fixes this algorithm."""
    return xxh3_128_hexdigest(without_spaces(composed(body or f"{title} {url}").encode()))
