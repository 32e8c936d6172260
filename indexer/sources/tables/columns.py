"""Which column of a table holds what."""

import re
from collections.abc import Sequence

from indexer.common.errors import InputError
from indexer.common.headers import best_named, plain_name
from indexer.document.shard import Columns

# The usual names, best first. Two columns of the best rank that a table has are a tie.
_USUAL_NAMES = {
    "id": (
        "id",
        "(?:doc|document|article|page|trec)id|docno",
        "clueweb22id",
        "(?:record|item|post|paper|passage|text|p|u|uu)id|identifier|key",
    ),
    "text": (
        "(?:section|article|doc|document|full|plain|body|page|)text|body|contents?",
        "abstract|passage|paragraph|article|document",
        "description|summary|message|comment|review|sentence",
        "cleantext",
    ),
    "title": ("(?:article|doc|document|page|)title", "headline|subject", "name"),
    "url": ("(?:article|doc|document|page|source|)ur[li]", "link|permalink|href"),
    "heading": ("section(?:title|heading|name|)|heading",),
    "date": (
        "date",
        "published(?:at|date|on|)|(?:pub|publish|publication)date|datepublished",
        "timestamp|datetime",
        "created(?:at|utc|)",
        "year",
    ),
}
_COLUMNS_SHOWN = 30


class UnclearColumns(InputError):
    pass


def named_like_dates(names: Sequence[str]) -> list[str]:
    """The best first."""
    return [n for rule in _USUAL_NAMES["date"] for n in names if re.fullmatch(rule, plain_name(n))]


def roles_named(names: Sequence[str], given: Columns) -> set[str]:
    """By this a header is told from a title above it, and from data."""
    plain = list(map(plain_name, names))
    chosen = {role for role, n in given.items() if not n.isdigit() and plain_name(n) in plain}
    return chosen | {role for role, usual in _USUAL_NAMES.items() if best_named(plain, usual)}


def choose_columns(names: Sequence[str], given: Columns, file: str) -> dict[str, str]:
    """The column for each role that has one."""

    def unclear(problem: str, role: str) -> UnclearColumns:
        shown = ", ".join(repr(name[:40]) for name in names[:_COLUMNS_SHOWN])
        more = ", …" if len(names) > _COLUMNS_SHOWN else ""
        return UnclearColumns(
            f"{file} {problem}: its columns are {shown}{more}. Name one with `{role}_column`, "
            "or give its number if the file has no header."
        )

    chosen = {}
    for role, typed in given.items():
        fitting = [name for name in names if name == typed] or [
            name for name in names if plain_name(name) == plain_name(typed) != ""
        ]
        if not fitting and typed.isdecimal() and 0 < int(typed) <= len(names):
            fitting = [names[int(typed) - 1]]
        if len(fitting) != 1:
            raise unclear(f"has {'several columns' if fitting else 'no column'} {typed!r}", role)
        chosen[role] = fitting[0]
    for role, usual in _USUAL_NAMES.items():
        free = [name for name in names if name not in chosen.values()]
        fitting = [free[each] for each in best_named(list(map(plain_name, free)), usual)]
        # No flag names the date, so its values choose the column.
        if role in (*chosen, "date") or not fitting:
            continue
        if len(fitting) == 1:
            chosen[role] = fitting[0]
        elif role in Columns._fields:
            raise unclear(f"has more than one column that could be the {role}", role)
    if "text" not in chosen:
        raise unclear("has no column that is named like a text", "text")
    return chosen
