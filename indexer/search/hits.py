"""The content of the hits that are shown: their fields, snippets and explanations."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from indexer.document.languages import field_suffix
from indexer.search.clauses import CLAUSE_BUDGET, most_clauses
from indexer.search.matching import language_fields, phrase, words
from indexer.search.priors import Prior, script
from indexer.search.query import Query
from indexer.search.ranking import Answers, Ranked, Request, these_pages
from indexer.search.results import Explanation, Hit

_MARK = re.compile("</?em>")
_SNIPPET_LENGTH = 200
# The server cuts between words, and a page may have none.
_LONGEST_SNIPPET = 500
_BLOCK_END = " ·"
# Also the full stops of Chinese, Japanese, Arabic, Urdu and Hindi, and one inside a quotation.
_PUNCTUATED = re.compile(r"[.!?:;,…·\u3002\uff01\uff1f\uff1a\u061f\u06d4\u0964][\"'”»)」]*$")
_SHORTEST_WRAPPED_LINE = 40
_OPENING = {"no_match_size": _SNIPPET_LENGTH}
_HIGHLIGHTED: Mapping[str, Mapping[str, int]] = {
    "title_lang": {},
    "body_lang": _OPENING,
    "meta_desc_lang": _OPENING,
    "full_body_lang": {},
}
_STORED = ("warc_target_uri", "warc_target_hostname", "date", "page_rank", "spam_rank")


def hit_requests(query: Query, shown: Sequence[Ranked], priors: Sequence[Prior]) -> list[Request]:
    """One for each language. `priors` are those whose factors are wanted."""
    by_suffix: dict[str, list[Ranked]] = {}
    for one in shown:
        by_suffix.setdefault(field_suffix(one.lang), []).append(one)
    return [
        {
            "query": these_pages(ranked),
            "size": len(ranked),
            "_source": _STORED,
            "fields": ["title_lang*"],
            "script_fields": {prior.field: script([prior]) for prior in priors},
            "highlight": _highlight(query, suffix),
        }
        for suffix, ranked in by_suffix.items()
    ]


def _highlight(query: Query, suffix: str) -> Request:
    return {
        # With the page's text escaped, only the server's own <em> marks a match.
        "encoder": "html",
        "fragment_size": _SNIPPET_LENGTH,
        # The best one may be no more than the headline.
        "number_of_fragments": 2,
        "order": "score",
        "fields": {
            f"{name}*": {**options, "highlight_query": _marked(query, name, suffix)}
            for name, options in _HIGHLIGHTED.items()
        },
    }


def _marked(query: Query, name: str, suffix: str) -> Request:
    """Not the ranking's query, whose pairs would mark every "of the"."""
    fields, text = language_fields({name: 1}, suffix), " ".join(query.words)
    marked = [words(text, fields), *(phrase(one, fields) for one in (text, *query.phrases))]
    if most_clauses(marked) > CLAUSE_BUDGET:
        return words(query.text, fields)
    return {"bool": {"should": marked}}


def read_hits(
    shown: Sequence[Ranked], answers: Answers, pages: Counter[str], *, explain: bool
) -> list[Hit]:
    """`pages` counts the matching ones by their content's hash."""
    found = {(hit["_index"], hit["_id"]): hit for one in answers for hit in one["hits"]["hits"]}
    return [
        _hit(one, found[one.index, one.uuid], max(pages[one.content_hash or ""] - 1, 0), explain)
        for one in shown
        if (one.index, one.uuid) in found  # A page may have been deleted since it was ranked.
    ]


def _hit(ranked: Ranked, found: Mapping[str, Any], copies: int, explain: bool) -> Hit:
    stored = found["_source"]
    fields = {name: values[0] for name, values in found.get("fields", {}).items()}
    page_rank, spam_rank = fields.pop("page_rank", 1.0), fields.pop("spam_rank", 1.0)
    title = next(iter(fields.values()), "")
    snippet, highlights = _unmark(_best_fragment(found.get("highlight", {}), title))
    text_score = ranked.score / page_rank / spam_rank
    return Hit(
        uuid=ranked.uuid,
        url=stored.get("warc_target_uri", ""),
        title=title,
        snippet=snippet,
        score=ranked.score,
        highlights=highlights,
        lang=ranked.lang or None,
        hostname=stored.get("warc_target_hostname"),
        date=stored.get("date"),
        trec_id=ranked.trec_id,
        page_rank=stored.get("page_rank"),
        spam_rank=stored.get("spam_rank"),
        copies=copies,
        explanation=Explanation(text_score, page_rank, spam_rank) if explain else None,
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
    """On one line. A title is often the headline with the site's name added."""
    blocks = [one for one in _blocks(fragment) if _plain(one).casefold() not in title.casefold()]
    ended = (one if _PUNCTUATED.search(_plain(one)) else one + _BLOCK_END for one in blocks[:-1])
    return " ".join((*ended, *blocks[-1:]))


def _blocks(fragment: str) -> Iterator[str]:
    """Headings, paragraphs and the like. WET files end them with a mere line break."""
    block: list[str] = []
    for line, following in pairwise((*fragment.splitlines(), "")):
        block.append(line)
        start = _plain(following)[:1]
        begins_anew = start.isalnum() and not start.islower()
        if not start or (begins_anew and len(_plain(line)) < _SHORTEST_WRAPPED_LINE):
            yield " ".join(block)
            block = []


def _plain(fragment: str) -> str:
    return " ".join(html.unescape(_MARK.sub("", fragment)).split())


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
