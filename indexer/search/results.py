"""What a search returns, read from the server's answers."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from indexer.search.query import SNIPPET_FIELDS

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
    snippet, highlights = _unmark(_best_fragment(found.get("highlight", {})))
    titles = [title for values in found.get("fields", {}).values() for title in values]
    return Hit(
        uuid=found["_id"],
        url=found["_source"].get("warc_target_uri", ""),
        title=titles[0] if titles else "",
        snippet=snippet,
        score=found["_score"],
        highlights=highlights,
    )


def _best_fragment(by_field: Mapping[str, list[str]]) -> str:
    by_kind = {name.partition(".")[0]: fragments[0] for name, fragments in by_field.items()}
    fragments = [by_kind[kind] for kind in SNIPPET_FIELDS if kind in by_kind]
    return max(fragments, key=lambda fragment: bool(_MARK.search(fragment)), default="")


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
