"""What spreadsheets and data frames make of an id."""

import re

# An error in place of a value, in most languages, or a long number that has lost its digits.
SPOILT_ID = re.compile(r"#(?:N/A|[A-Z/0]+[!?])|\d(?:[.,]\d+)?E\+\d\d")


def whole_id(stated: str) -> str:
    """Data frames make floats of ids that have a gap."""
    return stated[:-2] if stated.endswith(".0") and stated[:-2].isdecimal() else stated
