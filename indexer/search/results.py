"""What a search returns, read from the server's answers."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

_MARK = re.compile("</?em>")
# The server cuts between words, and a page may have none.
_LONGEST_SNIPPET = 500


@dataclass(frozen=True)
class Explanation:
    """A hit's score is the product of the three. Its `str` is one readable line."""

    text: float
    page_rank: float
    spam_rank: float

    def __str__(self) -> str:
        return (
            f"text {self.text:.3f} × page rank {self.page_rank:.3f} "
            f"× spam rank {self.spam_rank:.3f}"
        )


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
    lang: str | None = None
    hostname: str | None = None
    date: str | None = None
    """In ISO 8601."""
    trec_id: str | None = None
    page_rank: float | None = None
    spam_rank: float | None = None
    copies: int = 0
    """How many further matching pages with the same content this one stands for."""
    explanation: Explanation | None = None


@dataclass(frozen=True)
class Results:
    total: int
    """The matching pages, copies included."""
    hits: list[Hit]
    languages: list[tuple[str, int]] = field(default_factory=list)
    hosts: list[tuple[str, int]] = field(default_factory=list)
    has_next: bool = False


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
        lang=found["_source"].get("lang"),
        hostname=found["_source"].get("warc_target_hostname"),
        date=found["_source"].get("date"),
        trec_id=found["_source"].get("warc_trec_id"),
        page_rank=found["_source"].get("page_rank"),
        spam_rank=found["_source"].get("spam_rank"),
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
