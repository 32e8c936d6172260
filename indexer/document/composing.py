"""Unicode's composed form, for text that anyone may have written."""

import re
from itertools import pairwise
from typing import Literal
from unicodedata import is_normalized, normalize

MAX_MARKS = 64

# No combining mark is a letter, a digit or a space, though NFKC makes marks of two letters.
_LONG_RUN = re.compile(rf"(?:[^\0-\u02ff\w\s]|[\uff9e\uff9f]){{{MAX_MARKS}}}")


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """A very long run of marks is sorted in pieces, since sorting is quadratic."""
    if is_normalized(form, text):
        return text
    cuts = [0, *(run.end() for run in _LONG_RUN.finditer(text)), len(text)]
    return "".join(normalize(form, text[start:end]) for start, end in pairwise(cuts))
