"""How Elasticsearch and OpenSearch are asked for what pages hold."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from indexer.search.elasticsearch.exchange import Request
from indexer.search.elasticsearch.priors import script
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.order import Ranked
from indexer.search.ranking.priors import Prior
from indexer.search.retrieval import STORED, Content, Wanted


def these_pages(pages: Iterable[Ranked]) -> Clause:
    ids: dict[str, list[str]] = {}
    for one in pages:
        ids.setdefault(one.index, []).append(one.uuid)
    each = [
        {"bool": {"filter": [{"term": {"_index": index}}, {"terms": {"uuid": uuids}}]}}
        for index, uuids in ids.items()
    ]
    return {"bool": {"should": each}}


def content_request(wanted: Wanted, priors: Sequence[Prior]) -> Request:
    """`priors` are those whose factors are wanted."""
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


def content_of(hit: Mapping[str, Any]) -> Content:
    fields = {name: values[0] for name, values in _by_name(hit, "fields").items()}
    return Content(hit.get("_source", {}), fields, fields, _by_name(hit, "highlight"))


def _by_name(hit: Mapping[str, Any], part: str) -> dict[str, Any]:
    return {name.partition("_lang")[0]: values for name, values in hit.get(part, {}).items()}
