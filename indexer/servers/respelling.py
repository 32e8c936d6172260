"""What servers replace in every text and every query, before they cut it into words.

It is a table because regular expressions for the same cost a server several times as much.
"""

from string import ascii_lowercase, digits

_IGNORED_RANGES = (
    (0x0300, 0x036F),  # Accents that stand alone: stress marks, and decomposed text.
    *((0x0591, 0x05BD), (0x05BF, 0x05BF), (0x05C1, 0x05C2), (0x05C4, 0x05C5), (0x05C7, 0x05C7)),
    *((0x0640, 0x0640), (0x064B, 0x065F), (0x0670, 0x0670)),  # Hebrew and Arabic vowel marks.
    *((0x00AD, 0x00AD), (0x200C, 0x200D), (0x2060, 0x2060), (0xFEFF, 0xFEFF)),  # Joiners.
    *((0x061C, 0x061C), (0x200E, 0x200F), (0x202A, 0x202E), (0x2066, 0x2069)),  # Directions.
    (0xFE00, 0xFE0F),  # Variation selectors.
)
IGNORED = "".join(chr(one) for first, last in _IGNORED_RANGES for one in range(first, last + 1))
APOSTROPHES = "\u2018\u2019\u02bc"

SIGNED_NAMES = {"c++": "cpp", "g++": "gpp", "c#": "csharp", "f#": "fsharp"}
"""Each with the spelling that web addresses have for it."""
# Tokenizers drop the signs, but keep these letters, which look like them.
_AS_LETTERS = str.maketrans({"+": "\u1429", "#": "\u01c2"})
_NAMES = {name: name.translate(_AS_LETTERS) for one in SIGNED_NAMES for name in (one, one.upper())}

RESPELLINGS = {
    **dict.fromkeys(IGNORED, ""),
    **dict.fromkeys(APOSTROPHES, "'"),
    # pandas.read_parquet has two words. The longest rule applies, so 3.14 stays one.
    **dict.fromkeys(".:", " "),
    **{f".{digit}": f".{digit}" for digit in digits},
    **_NAMES,
    "C\u266f": _NAMES["C#"],
    "F\u266f": _NAMES["F#"],
    **{name + one: f"{_NAMES[name]} {one}" for name in ("C++", "c++", "C#") for one in digits},
    # As in manual.pdf#page=3.
    **{name + one: name + one for name in ("c#", "f#") for one in ascii_lowercase},
}


def escaped(text: str) -> str:
    """As the rules of all servers may have it."""
    return "".join(one if one.isascii() and one.isalnum() else f"\\u{ord(one):04x}" for one in text)
