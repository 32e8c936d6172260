"""Hashes each run of three words in a text, without a Python object for any word.

Case, punctuation and Markdown's marks make no difference.
"""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from indexer.common.composing import composed

Hashes = NDArray[np.uint64]

_PIECE = 2**16
"""Characters that are hashed at once."""
_BASE = 0x9E3779B1
_POWERS = np.full(_PIECE, _BASE, np.uint32).cumprod(dtype=np.uint32)
_INVERSES = np.full(_PIECE, pow(_BASE, -1, 2**32), np.uint32).cumprod(dtype=np.uint32)
_SECOND, _THIRD, _MIX = map(np.uint64, (0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xFF51AFD7ED558CCD))

# In scripts without spaces, a fixed share of the characters begins a word. Such words are about as
# long as real ones, and an edit changes only those that it touches.
_ONE_IN = (
    (2, re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]")),  # Han
    (3, re.compile("[\u3040-\u30ff]")),  # Kana
    (4, re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")),  # Thai, Lao, Burmese, Khmer
)
_JAMO = re.compile("[\u1100-\u11ff]")
_BEGINS_WORD, _COMBINES = 2**31, 2**30
_VALUES = np.zeros(0x110000, np.uint32)
"""Each character's value plus 1, filled in as characters are met."""


def shingles(text: str, salt: int = 0) -> Hashes:
    """Sorted and distinct. Texts with different salts have none in common."""
    pieces = (_words(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))
    # With the padding, a text of one or two words has shingles too.
    words = np.concatenate([*pieces, np.zeros(2, np.uint32)], dtype=np.uint64)
    hashes = mixed(words[:-2] + words[1:-1] * _SECOND + words[2:] * _THIRD + np.uint64(salt))
    hashes.sort()
    is_first = np.ones(len(hashes), bool)
    np.not_equal(hashes[1:], hashes[:-1], out=is_first[1:])
    return hashes[is_first]


def mixed(numbers: Hashes) -> Hashes:
    """Each bit of a result depends on all bits of its number."""
    product: Hashes = (numbers ^ numbers >> np.uint64(32)) * _MIX
    product ^= product >> np.uint64(29)
    return product


def _words(text: str) -> NDArray[np.uint32]:
    """A polynomial hash of each."""
    values = _values_of(text)
    # Asking Python whether a text is composed would add a fifth to the cost.
    if np.bitwise_or.reduce(values) & _COMBINES:
        values = _values_of(composed(text)[:_PIECE])
    is_letter = values.astype(bool)
    begins = values >= _BEGINS_WORD
    begins[0] = is_letter[0]
    begins[1:] |= is_letter[1:] > is_letter[:-1]
    (starts,) = begins.nonzero()
    values *= _POWERS[: len(values)]
    sums: NDArray[np.uint32] = np.add.reduceat(values, starts, dtype=np.uint32)
    sums *= _INVERSES.take(starts)
    return sums


def _values_of(text: str) -> NDArray[np.uint32]:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    values = _VALUES.take(codes)
    if not values.min():
        for code in np.unique(codes[values == 0]).tolist():
            _VALUES[code] = _value(chr(code)) + 1
        values = _VALUES.take(codes)
    values -= 1
    return values


def _value(character: str) -> int:
    """0 for what is no letter, mark or digit."""
    if (category := unicodedata.category(character)[0]) not in "LMN":
        return 0
    folded = unicodedata.normalize("NFKC", character).casefold()
    digest = xxh32_intdigest(folded.encode())
    begins = any(script.match(folded) and digest % one_in == 0 for one_in, script in _ONE_IN)
    combines = category == "M" or bool(_JAMO.match(character))
    return digest // 8 + 1 + _BEGINS_WORD * begins + _COMBINES * combines
