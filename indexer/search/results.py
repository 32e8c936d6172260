"""What a search returns, read from the server's answers."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_MARK = re.compile("</?em>")
# The server cuts between words, and a page may have none.
_LONGEST_SNIPPET = 500


@dataclass(frozen=True)
class Hit:
    uuid: str
    url: str
    title: str
    snippet: str
    """Plain text on one line."""
    score: float
    highlights: tuple[tuple[int, int], ...] = ()
    """The start and end of each match in the snippet."""


@dataclass(frozen=True)
class Results:
    total: int
    hits: list[Hit]


def merge_answers(answers: Sequence[Mapping[str, Any]], size: int) -> Results:
    found = [hit for answer in answers for hit in answer["hits"]["hits"]]
    found.sort(key=lambda hit: -hit["_score"])
    total = sum(answer["hits"]["total"]["value"] for answer in answers)
    return Results(total, [_hit(hit) for hit in found[:size]])


def _hit(found: Mapping[str, Any]) -> Hit:
    titles = [title for values in found.get("fields", {}).values() for title in values]
    title = titles[0] if titles else ""
    snippet, highlights = _unmark(_best_fragment(found.get("highlight", {}), title))
    return Hit(
        uuid=found["_id"],
        url=found["_source"].get("warc_target_uri", ""),
        title=title,
        snippet=snippet,
        score=found["_score"],
        highlights=highlights,
    )


def _best_fragment(by_field: Mapping[str, list[str]], title: str) -> str:
    """The first with a match, or else the first: of the body, the description, all the text."""
    by_kind = {name.partition("_lang")[0]: fragments for name, fragments in by_field.items()}
    main = [*by_kind.get("body", ()), *by_kind.get("meta_desc", ())]
    # Menus and footers are shown only to explain a hit, and only the line that does.
    others = () if "title" in by_kind else by_kind.get("full_body", ())
    lines = [line for fragment in others for line in fragment.splitlines() if _MARK.search(line)]
    fresh = filter(None, (_without_title(fragment, title) for fragment in (*main, *lines)))
    return max(fresh, key=lambda one: bool(_MARK.search(one)), default=main[0] if main else "")


def _without_title(fragment: str, title: str) -> str:
    """A title is often the headline with the site's name added."""
    lines = fragment.splitlines()
    return " ".join(one for one in lines if _unmark(one)[0].casefold() not in title.casefold())


def _unmark(fragment: str) -> tuple[str, tuple[tuple[int, int], ...]]:
    # Each bigram of a Japanese word is marked by itself.
    fragment = " ".join(fragment.replace("</em><em>", "").split())
    text, highlights = "", []
    for place, escaped in enumerate(_MARK.split(fragment)):
        start = len(text)
        text = (text + html.unescape(escaped))[:_LONGEST_SNIPPET]
        if place % 2 and len(text) > start:
            highlights.append((start, len(text)))
    return text, tuple(highlights)
