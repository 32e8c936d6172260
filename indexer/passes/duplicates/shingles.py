"""Hashes each run of three words in a text, without a Python object for any word.

Case, punctuation and Markdown's marks make no difference.
"""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from indexer.common.composing import composed

Shingles = NDArray[np.uint32]

_PIECE = 2**16
"""Characters that are hashed at once."""
_BASE = 0x9E3779B1
_POWERS = np.full(_PIECE + 1, _BASE, np.uint32).cumprod(dtype=np.uint32)
_INVERSES = np.full(_PIECE, pow(_BASE, -1, 2**32), np.uint32).cumprod(dtype=np.uint32)
_PADDING = np.zeros(2, np.uint32)
# As arrays, which NumPy takes faster than numbers.
_SECOND, _THIRD, _SPREAD, _HALF, _ONE = (
    np.array(number, np.uint32) for number in (0xC2B2AE35, 0x27D4EB2F, 0x85EBCA6B, 16, 1)
)
_MIX = np.uint64(0xFF51AFD7ED558CCD)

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


def shingles(text: str, salt: int = 0) -> Shingles:
    """Sorted and distinct. Texts with different salts have none in common."""
    pieces = (_words(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))
    # With the padding, a text of one or two words has shingles too.
    words = np.concatenate([*pieces, _PADDING])
    hashes: Shingles = words[:-2] + words[1:-1] * _SECOND + words[2:] * _THIRD
    if salt:
        hashes += np.uint32(salt % 2**32)
    hashes ^= hashes >> _HALF
    hashes *= _SPREAD
    hashes.sort()
    is_first = np.empty(len(hashes), bool)
    is_first[:1] = True
    np.not_equal(hashes[1:], hashes[:-1], out=is_first[1:])
    return hashes.compress(is_first)


def mixed(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Each bit of a result depends on all bits of its number."""
    product: NDArray[np.uint64] = (numbers ^ numbers >> np.uint64(32)) * _MIX
    product ^= product >> np.uint64(29)
    return product


def _words(text: str) -> NDArray[np.uint32]:
    """A polynomial hash of each. The added space puts a character before the first word too."""
    values = _values_of(f" {text}")
    # Asking Python whether a text is composed would add a fifth to the cost.
    if (flags := int(np.bitwise_or.reduce(values))) & _COMBINES:
        values = _values_of(f" {composed(text)[:_PIECE]}")
        flags = int(np.bitwise_or.reduce(values))
    is_letter = values.astype(bool)
    is_before = is_letter[1:] > is_letter[:-1]
    if flags & _BEGINS_WORD:
        is_before |= values[1:] >= _BEGINS_WORD
    (before,) = is_before.nonzero()
    values *= _POWERS[: len(values)]
    sums = np.add.accumulate(values, dtype=np.uint32, out=values)
    bounds = np.concatenate([sums.take(before), sums[-1:]])
    hashes: NDArray[np.uint32] = (bounds[1:] - bounds[:-1]) * _INVERSES.take(before)
    return hashes


def _values_of(text: str) -> NDArray[np.uint32]:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    values = _VALUES.take(codes)
    if np.count_nonzero(values) < len(values):
        for code in np.unique(codes[values == 0]).tolist():
            _VALUES[code] = _value(chr(code)) + 1
        values = _VALUES.take(codes)
    values -= _ONE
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
