"""Matching a stored name whatever its case. The field is a plain keyword, so a pattern does it."""

import re
import unicodedata
from typing import Any

NAME_FIELD = "entities.text"

# Servers refuse a longer regular expression.
_LONGEST_PATTERN = 1000
_PIECE = re.compile("ss|.", re.DOTALL)
_ALIKE = {"ss": "ßẞ", "\u03c3": "ς", "i": "İ\u0131", "'": "\u2019"}
_TO_FULL_WIDTH = 0xFEE0


def named(name: str) -> dict[str, Any]:
    # By itself a server ignores the case of ASCII letters only.
    ways: list[dict[str, Any]] = [{"term": {NAME_FIELD: {"value": name, "case_insensitive": True}}}]
    pattern = "".join(map(_spellings, _PIECE.findall(_folded(name))))
    if len(pattern.encode("utf-16-le")) <= 2 * _LONGEST_PATTERN:
        ways.append({"regexp": {NAME_FIELD: {"value": pattern, "flags": "NONE"}}})
    return {"bool": {"should": ways, "minimum_should_match": 1}}


def _folded(name: str) -> str:
    lower = name.casefold().replace("i\u0307", "i").replace("\u0131", "i")
    return unicodedata.normalize("NFC", lower.replace("\u2019", "'"))


def _spellings(piece: str) -> str:
    if piece == " ":
        return "[ \t\n\xa0\u3000]+"
    if piece == "ss":
        return f"({_spellings('s')}{{2}}|[{_ALIKE[piece]}])"
    forms = {piece, piece.upper(), piece.title(), *_ALIKE.get(piece, "")}
    # A query's full-width letters have become ASCII, and its accents are composed.
    forms |= {
        chr(ord(one) + _TO_FULL_WIDTH) for one in forms if len(one) == 1 and "!" <= one <= "~"
    }
    forms |= {unicodedata.normalize("NFD", one) for one in forms}
    single = "".join(_literal(one) for one in sorted(forms) if len(one) == 1)
    longer = [_literal(one) for one in sorted(forms) if len(one) > 1]
    return f"([{single}]|{'|'.join(longer)})" if longer else f"[{single}]"


def _literal(text: str) -> str:
    return "".join(f"\\{one}" if one.isascii() and not one.isalnum() else one for one in text)
