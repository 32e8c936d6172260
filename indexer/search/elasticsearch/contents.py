"""How Elasticsearch and OpenSearch are asked for what pages hold."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from indexer.document.field_style import FieldStyle
from indexer.search.elasticsearch.exchange import Request
from indexer.search.elasticsearch.priors import script
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.order import Ranked
from indexer.search.ranking.priors import Prior
from indexer.search.retrieval import STORED, Content, Highlighted, Wanted
from indexer.servers.analysis import DICTIONARY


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
        "fields": [
            style.text_field(name, wanted.suffix) for name in wanted.plain for style in FieldStyle
        ],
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
    fields = {name: values[0] for name, values in _by_name(hit.get("fields", {})).items()}
    marked = hit.get("highlight", {})
    second = {name: marked[name] for name in marked if name.endswith(f".{DICTIONARY}")}
    both = _by_name({name: marked[name] for name in marked.keys() - second}), _by_name(second)
    highlighted = {
        name: Highlighted(*(one.get(name, ()) for one in both)) for name in _by_name(marked)
    }
    return Content(hit.get("_source", {}), fields, fields, highlighted)


def _by_name(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name.partition("_lang")[0]: values for name, values in fields.items()}
