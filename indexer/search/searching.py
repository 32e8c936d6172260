"""Running a query against an index."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from elasticsearch import AuthorizationException, Elasticsearch

from indexer.document.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.document.languages import FIELD_LANGUAGES, UNKNOWN, field_suffix
from indexer.engine.connection import Server, reason, session
from indexer.engine.mapping import check_stamp, field_types
from indexer.engine.names import check_index_name
from indexer.engine.node.paths import data_dir, node_dir
from indexer.engine.security import Security
from indexer.search.query import Query, counting_requests, ranking_requests, weigh_languages
from indexer.search.results import Results, merge_answers

logger = logging.getLogger(__name__)

_ALL_SUFFIXES = (*FIELD_LANGUAGES, UNKNOWN)


def search_index(
    query: str,
    *,
    es: str | Sequence[str] = (),
    index: str = "warcdex",
    lang: str | None = None,
    size: int = 10,
    security: Security | None = None,
) -> Results:
    """The best `size` pages that hold the query's words, in any inflection."""
    parsed = Query.parse(query, lang, size)
    check_index_name(index, wildcards=True)
    elsewhere = es or (security or Security()).with_environment().cloud_id
    if not elsewhere and not node_dir(data_dir()).exists():
        raise SetupError(
            "Nothing is indexed yet. Run `warcdex index INPUT` first, or name a server with --es."
        )
    server = Server.at(es, security)
    with session(server) as client:
        suffixes = _suffixes_in_use(client, server, index)
        weights = dict.fromkeys([field_suffix(parsed.lang)] if parsed.lang else suffixes, 1.0)
        if len(weights) > 1:
            weights = weigh_languages(_answers(client, index, counting_requests(parsed, suffixes)))
        requests = ranking_requests(parsed, weights)
        results = merge_answers(_answers(client, index, requests), size)
        if parsed.lang and not results.total:
            in_language = client.count(index=index, query={"term": {"lang": parsed.lang}})
            if not in_language["count"]:
                logger.warning("No page in '%s' has the language '%s'.", index, parsed.lang)
    return results


def _suffixes_in_use(client: Elasticsearch, server: Server, index: str) -> Sequence[str]:
    """In the dot style, a language's fields enter the mapping with its first page."""
    try:
        found = client.indices.get_mapping(index=index, ignore_unavailable=True).body
    except AuthorizationException:
        return _ALL_SUFFIXES  # An account that may only read.
    if not found:
        raise SetupError(
            f"There is no open index '{index}' on {'the local node' if server.local else server}. "
            "Check --index, or fill it with `warcdex index`."
        )
    fields: set[str] = set()
    for name, entry in found.items():
        check_stamp(name, entry["mappings"], {})
        fields |= field_types(entry["mappings"]).keys()
    endings = {field.partition("_lang")[2] for field in fields}
    return [
        suffix
        for suffix in _ALL_SUFFIXES
        if any(style.ending(suffix) in endings for style in FieldStyle)
    ]


def _answers(
    client: Elasticsearch, index: str, requests: list[dict[str, Any]]
) -> Sequence[Mapping[str, Any]]:
    if not requests:
        return []
    lines = [line for request in requests for line in ({}, request)]
    answers: list[dict[str, Any]] = client.msearch(index=index, searches=lines)["responses"]
    for answer in answers:
        if "error" in answer:
            raise SetupError(
                f"The search of '{index}' failed ({reason(answer['status'], answer['error'])})."
            )
    if any(answer["timed_out"] or _missed_index_shards(answer) for answer in answers):
        logger.warning("Part of '%s' did not answer, so hits may be missing.", index)
    return answers


def _missed_index_shards(answer: Mapping[str, Any]) -> bool:
    return bool(answer["_shards"]["successful"] < answer["_shards"]["total"])
