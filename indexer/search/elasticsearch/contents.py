"""Asking for what pages hold, and how Elasticsearch and OpenSearch are asked for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from indexer.search.elasticsearch.remote_index import Exchange
from indexer.search.operators import Clause
from indexer.search.ranking.order import Ranked, Request, these_pages
from indexer.search.ranking.priors import Prior, script
from indexer.search.showing.snippets import marked_by_server

STORED = ("warc_target_uri", "warc_target_hostname", "date", "page_rank", "spam_rank")


@dataclass(frozen=True)
class Wanted:
    """Of pages whose language has this suffix. Texts are named like `body`."""

    pages: Sequence[Ranked]
    suffix: str
    only: Clause | None = None
    """Pages that do not match it are left out."""
    plain: Sequence[str] = ()
    highlighted: Mapping[str, Clause] = field(default_factory=dict)
    """Each with the query whose matches are marked in it."""


@dataclass(frozen=True)
class Content:
    stored: Mapping[str, Any]
    factors: Mapping[str, float]
    plain: Mapping[str, str]
    highlighted: Mapping[str, Sequence[str]]
    """Of a text with matches, all of it. Servers divide it at U+0000 and U+FFFF."""

    def marked(self, name: str) -> str:
        return marked_by_server(self.plain.get(name, ""), self.highlighted.get(name, ()))


Contents = dict[tuple[str, str], Content]
"""By index and UUID."""
Fetch = Callable[[Sequence[Wanted]], Contents]


def fetch_contents(
    exchange: Exchange, priors: Sequence[Prior], asked: Sequence[Wanted]
) -> Contents:
    """`priors` are those whose factors are wanted."""
    answers = exchange.answers([_request(wanted, priors) for wanted in asked])
    return {
        (hit["_index"], hit["_id"]): _content(hit)
        for answer in answers
        for hit in answer["hits"]["hits"]
    }


def _request(wanted: Wanted, priors: Sequence[Prior]) -> Request:
    return {
        "query": {"bool": {"filter": [these_pages(wanted.pages), *filter(None, [wanted.only])]}},
        "size": len(wanted.pages),
        "_source": STORED,
        "fields": [f"{name}_lang*" for name in wanted.plain],
        "script_fields": {prior.field: script([prior]) for prior in priors},
        "highlight": {
            # With the page's text escaped, only the server's own <em> marks a match.
            "encoder": "html",
            "number_of_fragments": 0,
            "fields": {
                f"{name}_lang*": {"highlight_query": query}
                for name, query in wanted.highlighted.items()
            },
        },
    }


def _content(hit: Mapping[str, Any]) -> Content:
    fields = {name: values[0] for name, values in _by_name(hit, "fields").items()}
    return Content(hit.get("_source", {}), fields, fields, _by_name(hit, "highlight"))


def _by_name(hit: Mapping[str, Any], part: str) -> dict[str, Any]:
    return {name.partition("_lang")[0]: values for name, values in hit.get(part, {}).items()}
