"""The content of the hits that are shown: their fields, snippets and explanations."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from indexer.document.languages import field_suffix
from indexer.engine.solr.fields import text_field
from indexer.search.hits import hit_requests, read_hits
from indexer.search.ranking import Ranked
from indexer.search.results import Hit
from indexer.search.solr import syntax
from indexer.search.solr.retrieval import Retrieval

_SNIPPET_LENGTH = 200
_HIGHLIGHTING = {
    "hl": "true",
    "hl.method": "unified",
    # With the page's text escaped, only the server's own <em> marks a match.
    "hl.encoder": "html",
    "hl.fragsize": _SNIPPET_LENGTH,
    "hl.fragsizeIsMinimum": "false",
    "hl.snippets": 2,
    # A language's fields share their analyzer, so the body's query marks them all.
    "hl.requireFieldMatch": "false",
    "hl.maxAnalyzedChars": 100_000_000,
}
_WORD_START = re.compile(r"(?<=\s)\S")


def fetch_hits(
    retrieval: Retrieval, shown: Sequence[Ranked], copies: Counter[str], *, explain: bool
) -> list[Hit]:
    by_suffix: dict[str, list[Ranked]] = {}
    for one in shown:
        by_suffix.setdefault(field_suffix(one.lang), []).append(one)
    found = [hit for each in by_suffix.items() for hit in _found(retrieval, *each, explain)]
    return read_hits(shown, [{"hits": {"hits": found}}], copies, explain=explain)


def _found(
    retrieval: Retrieval, suffix: str, shown: Sequence[Ranked], explain: bool
) -> Iterator[dict[str, Any]]:
    """Asks what `hit_requests` does, and answers in the form that `read_hits` reads."""
    (request,) = hit_requests(retrieval.query, shown, ())
    marked = {
        pattern.replace("*", f"_{suffix}"): options
        for pattern, options in request["highlight"]["fields"].items()
    }
    title, factors = text_field("title", suffix), retrieval.profile.factors if explain else {}
    asked = {
        "q": syntax.among("uuid", [one.uuid for one in shown]),
        "rows": len(shown),
        "fl": [
            "uuid",
            title,
            *request["_source"],
            *(f"{n}_factor:{f}" for n, f in factors.items()),
        ],
        "hl.fl": ",".join(marked),
        "hl.q": retrieval.translator.required(
            marked[text_field("body", suffix)]["highlight_query"]
        ),
        **{f"f.{n}.hl.defaultSummary": "true" for n, o in marked.items() if "no_match_size" in o},
        **_HIGHLIGHTING,
    }
    answer = retrieval.exchange.select(asked)
    for stored in answer["response"]["docs"]:
        fragments = answer["highlighting"].get(stored["uuid"], {})
        yield {
            "_index": retrieval.exchange.collection.name,
            "_id": stored["uuid"],
            "_source": stored,
            "fields": {title: [stored.get(title, "")]}
            | {name: [stored[f"{name}_factor"]] for name in factors},
            "highlight": {name: list(map(_cut, each)) for name, each in fragments.items() if each},
        }


def _cut(fragment: str) -> str:
    """Solr gives whole sentences, and a list or a table is one sentence however long it is."""
    if len(fragment) <= 2 * _SNIPPET_LENGTH:
        return fragment
    start = max(fragment.find("<em>") - _SNIPPET_LENGTH // 2, 0)
    end = start + 3 * _SNIPPET_LENGTH // 2
    return fragment[_boundary(fragment, start) : _boundary(fragment, end)]


def _boundary(fragment: str, place: int) -> int:
    """At the next word if one is near, and never inside a mark or an escaped character."""
    if word := place and _WORD_START.search(fragment, place, place + _SNIPPET_LENGTH // 4):
        return word.start()
    unclosed = re.search(r"<[/em]*$|&[#\w]*$", fragment[:place])
    return unclosed.start() if unclosed else place
