"""What a page asks of all robots. Rules for a single one are left out."""

import re
from functools import lru_cache

MAX_DIRECTIVES = 20
_MAX_CHARACTERS = 1000

_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_DIRECTIVE = re.compile(
    # A date has spaces, and may have a comma after its weekday.
    r"(unavailable_after) ?: ?((?:[a-z]{3,9},)?[\w :+.-]{1,40})"
    r"|(max-[a-z-]{1,20}) ?[:=] ?([\w-]{1,20})"
    r"|([^\s,;:]+)( ?:)?"
)
_WORD = re.compile(r"[a-z][a-z_-]{1,30}")


def directives_in(lines: list[str]) -> list[str]:
    found = (each for line in lines for each in _directives(line[:_MAX_CHARACTERS]))
    return list(dict.fromkeys(found))[:MAX_DIRECTIVES]


@lru_cache(256)
def _directives(line: str) -> tuple[str, ...]:
    found = []
    for until, date, limit, value, word, names_robot in _DIRECTIVE.findall(line.lower()):
        if names_robot and word not in _WITH_VALUE:
            break
        if until or limit:
            found.append(f"{until or limit}:{(date or value).strip()}")
        elif _WORD.fullmatch(word) and not names_robot:
            found.append(word)
    return tuple(found)
