"""Unicode's composed form, for text that anyone may have written."""

import re
from itertools import pairwise
from typing import Literal
from unicodedata import is_normalized, normalize

Form = Literal["NFC", "NFKC"]

MAX_MARKS = 64

# No combining mark is a letter, a digit or a space, though NFKC makes marks of two letters.
_LONG_RUN = re.compile(rf"(?:[^\0-\u02ff\w\s]|[\uff9e\uff9f]){{{MAX_MARKS}}}")


def composed(text: str, form: Form = "NFC") -> str:
    """Line by line, since most lines need no change even where one does."""
    if is_normalized(form, text):
        return text
    lines = text.split("\n")
    return "\n".join([line if is_normalized(form, line) else _line(line, form) for line in lines])


def _line(line: str, form: Form) -> str:
    """A very long run of marks is sorted in pieces, since sorting is quadratic."""
    cuts = [0, *(run.end() for run in _LONG_RUN.finditer(line)), len(line)]
    return "".join(normalize(form, line[start:end]) for start, end in pairwise(cuts))
