"""What servers replace in every text and every query, before they cut it into words.

It is a table because regular expressions for the same cost a server several times as much.
Few rules begin with a common letter, since the server stops at each such letter.
"""

from collections.abc import Iterator
from string import digits
from unicodedata import normalize


def _characters(*ranges: tuple[int, int]) -> Iterator[str]:
    return (chr(one) for first, last in ranges for one in range(first, last + 1))


_IGNORED = _characters(
    (0x0300, 0x036F),  # Accents that stand alone: stress marks, and decomposed text.
    *((0x0591, 0x05BD), (0x05BF, 0x05BF), (0x05C1, 0x05C2), (0x05C4, 0x05C5), (0x05C7, 0x05C7)),
    *((0x0640, 0x0640), (0x064B, 0x065F), (0x0670, 0x0670)),  # Hebrew and Arabic vowel marks.
    *((0x00AD, 0x00AD), (0x200C, 0x200D), (0x2060, 0x2060), (0xFEFF, 0xFEFF)),  # Joiners.
    *((0x061C, 0x061C), (0x200E, 0x200F), (0x202A, 0x202E), (0x2066, 0x2069)),  # Directions.
    *((0xFE00, 0xFE0F), (0xE0100, 0xE011F)),  # The variation selectors that are in use.
)
# Text from PDFs has a letter of its own for each shape.
_ARABIC_SHAPES = _characters((0xFB50, 0xFBB1), (0xFBFC, 0xFBFF), (0xFE80, 0xFEFC))
_POLYTONIC_GREEK = filter(str.isalpha, _characters((0x1F00, 0x1FFC)))
APOSTROPHES = "`\xb4\u02bb\u02bc\u05f3\u2018\u2019"

# Tokenizers drop the signs of C++ and C#, but make a word of an emoji.
_PLUSES, _SHARP = "\u2795", "\u2733"

RESPELLINGS = {
    **dict.fromkeys(_IGNORED, ""),
    **dict.fromkeys(APOSTROPHES, "'"),
    "\u05f4": '"',  # In Hebrew acronyms.
    **{shape: normalize("NFKC", shape) for shape in _ARABIC_SHAPES},
    **{letter: normalize("NFD", letter)[0] for letter in _POLYTONIC_GREEK},
    # pandas.read_parquet has two words. The longest rule applies, so 3.14 stays one.
    **dict.fromkeys(".:", " "),
    **{f".{digit}": f".{digit}" for digit in digits},
    **dict.fromkeys(("++", "\uff0b\uff0b"), _PLUSES),
    **{name + sign: name + _SHARP for name in "CcFf\uff23\uff26" for sign in "#\u266f\uff03"},
}


def escaped(text: str) -> str:
    """As the rules of all servers may have it."""
    return "".join(f"\\u{unit}" for unit in text.encode("utf-16-be").hex(" ", 2).split())
