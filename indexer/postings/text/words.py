"""Text as words. The index's format version fixes these rules."""

import sys
import unicodedata

import numpy as np

from indexer.common.composing import composed

_UNSEEN, _SEPARATOR, _IGNORED, _MARK, _LETTER, _UNSPACED = range(6)
_SPACE = ord(" ")
_UNSPACED_SCRIPTS = (
    range(0x0E00, 0x0F00),  # Thai, Lao
    range(0x1000, 0x10A0),  # Myanmar
    range(0x1100, 0x1200),  # Hangul, which has spaces, but none before a noun's endings
    range(0x1780, 0x1800),  # Khmer
    range(0x3000, 0xA000),  # Kana, Han
    range(0xAC00, 0xD800),  # Hangul
    range(0xF900, 0xFB00),  # Han
    range(0x20000, 0x40000),  # Han
)
# The dot that folding leaves of İ, and the selectors of glyph variants.
_IGNORED_MARKS = (range(0x0307, 0x0308), range(0xFE00, 0xFE10), range(0xE0100, 0xE01F0))
_ZERO_WIDTH_SPACE = 0x200B
_ASCII = "".join(c.lower() if c.isalnum() else " " for c in map(chr, range(128)))
# Filled as characters turn up, since asking about all of them takes most of a second.
_KINDS = np.zeros(sys.maxunicode + 1, np.uint8)


def words_in(text: str) -> list[str]:
    """Folded runs of letters and digits. In a script without spaces, each character is a word."""
    if text.isascii():
        return text.translate(_ASCII).split()
    # NFKC would join the letters of ™ to the name before it.
    folded = composed(text.replace("™", " "), "NFKC").casefold()
    codes = np.frombuffer(folded.encode("utf-32-le", "replace"), "<u4")
    kinds = _KINDS.take(codes)
    if not kinds.all():
        unseen = np.unique(codes[kinds == _UNSEEN])
        _KINDS[unseen] = list(map(_kind, unseen.tolist()))
        kinds = _KINDS.take(codes)
    kept = kinds != _IGNORED
    codes, kinds = np.where(kinds == _SEPARATOR, _SPACE, codes)[kept], kinds[kept]
    if _UNSPACED in kinds:
        bases = np.flatnonzero(kinds != _MARK)
        alone = kinds[bases] == _UNSPACED
        codes = np.insert(codes, bases[1:][alone[1:] | alone[:-1]], _SPACE)
    return codes.astype("<u4").tobytes().decode("utf-32-le").split()


def is_unspaced(word: str) -> bool:
    """Whether it comes from a script without spaces."""
    if word.isascii():
        return False
    code = ord(word[0])
    return (_KINDS.item(code) or _kind(code)) == _UNSPACED


def sought_words(text: str) -> list[tuple[int, str]]:
    """With their positions. Neighbours in a script without spaces are sought as pairs."""
    words = words_in(text)
    unspaced = [*map(is_unspaced, words), False]
    sought = []
    for position, word in enumerate(words):
        if unspaced[position] and unspaced[position + 1]:
            sought.append((position, word + words[position + 1]))
        elif not (unspaced[position] and unspaced[position - 1]):
            sought.append((position, word))
    return sought


def _kind(code: int) -> int:
    category = unicodedata.category(chr(code))
    if category == "Cf" and code != _ZERO_WIDTH_SPACE:
        return _IGNORED
    if category[0] == "M":
        return _IGNORED if any(code in marks for marks in _IGNORED_MARKS) else _MARK
    if category[0] not in "LN":
        return _SEPARATOR
    unspaced = category != "Nd" and any(code in script for script in _UNSPACED_SCRIPTS)
    return _UNSPACED if unspaced else _LETTER
