"""Numbers as side files spell them."""

import re

NUMBER = re.compile(r"[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.I)

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+")
# With a fraction behind another mark, as in 1,234.5 and 1.234,5, thousands are beyond doubt.
_GROUPED_FRACTION = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_LARGEST_COUNT = 2**53
# The index holds ranks as 32-bit floats.
_LARGEST_RANK = 1e38


def number_in(text: str) -> float:
    """Raises ValueError with the rest of a sentence that begins with the text."""
    try:
        value = float(text)
    except ValueError:
        if _THOUSANDS.fullmatch(text):
            raise ValueError("may have a decimal comma or thousands; use a point") from None
        if grouped := _GROUPED_FRACTION.fullmatch(text):
            text = text.replace(grouped[1], "")
        if not NUMBER.fullmatch(text):
            raise ValueError("is not a number") from None
        value = float(text.replace(",", ".").replace("−", "-"))
    if not -_LARGEST_RANK < value < _LARGEST_RANK:
        raise ValueError("is not a finite number that the index can hold")
    return value


def count_in(text: str) -> int | None:
    """A count has no fraction, so a mark before three digits separates thousands."""
    text = text.strip()
    try:
        value = number_in(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text)
    except ValueError:
        return None
    return int(value) if value.is_integer() and 0 <= value < _LARGEST_COUNT else None
