"""The hash that copies of a page share."""

from xxhash import xxh3_128_hexdigest

from indexer.common.composing import composed
from indexer.extract.passes import without_spaces

_NOTICE_CHARACTERS = 200
# Chinese and Japanese say as much in fewer characters, of three bytes each.
_NOTICE_BYTES = 400
# No notice has this length, even with its spaces, so longer texts need not be looked at.
_SURELY_LONG = 2000


def content_hash(title: str, body: str, url: str) -> str:
    """Stored documents have this hash, so a change would part them from their new copies."""
    if not body:
        return xxh3_128_hexdigest(_packed(f"{title} {url}"))
    if title and is_notice(body):
        return xxh3_128_hexdigest(_packed(title) + b"\n" + _packed(body))
    return xxh3_128_hexdigest(_packed(body))


def is_notice(body: str) -> bool:
    """Whether it is as short as "Sold out", which pages about different things have in common."""
    if len(body) >= _SURELY_LONG:
        return False
    packed = _packed(body)
    return len(packed) < _NOTICE_BYTES and len(packed.decode()) < _NOTICE_CHARACTERS


def _packed(text: str) -> bytes:
    return without_spaces(composed(text))
