"""A cell's value, of any type that JSON or Parquet has."""

import math
import re
from datetime import date, time
from typing import Any

PARAGRAPH_BREAK = "\n\n"

# What R, data frames and databases write for a missing value.
_MISSING = re.compile(r"#?n/?a|<na>|na[nt]|null|none|\\n|-+", re.IGNORECASE)


def stated_text(value: object) -> str:
    """For an address or a date, where a word such as NA cannot be meant."""
    text = text_of(value)
    return "" if _MISSING.fullmatch(text) else text


def text_of(value: object) -> str:
    match value:
        case str():
            return value.strip()
        case bytes():
            return value.decode(errors="replace").strip()
        case list():
            return PARAGRAPH_BREAK.join(filter(None, map(text_of, value)))
        case dict():
            return text_of(list(value.values()))
        case float() if value.is_integer():
            return str(int(value))
    stored = storable(value)
    return "" if stored is None else str(stored)


def storable(value: object) -> Any:
    """As JSON can hold it. None for what it cannot, such as a picture."""
    match value:
        case None | bytes():
            return None
        case str():
            return value.encode(errors="replace").decode()
        case int() if abs(value) < 2**63:
            return value
        case float():
            return value if math.isfinite(value) else None
        case list() | tuple():
            return list(map(storable, value))
        case dict():
            return {field_name(str(name)): storable(each) for name, each in value.items()}
        case date() | time():
            return value.isoformat()
    return str(value)


def field_name(column: str) -> str:
    """Search servers take a dot for a path, and refuse an empty name."""
    return str(storable(column)).strip().replace(".", "_") or "_"
