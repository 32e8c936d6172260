"""Running a query against an index."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self

from elasticsearch import ApiError, AuthorizationException, Elasticsearch, TransportError

from indexer.document.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.document.languages import FIELD_LANGUAGES, UNKNOWN, field_suffix
from indexer.engine.connection import Server, describe, reason, session
from indexer.engine.mapping import check_stamp, field_types
from indexer.engine.names import check_index_name
from indexer.engine.node.paths import data_dir, node_dir
from indexer.engine.security import Security
from indexer.search.query import (
    Query,
    QueryError,
    counting_requests,
    ranking_requests,
    weigh_languages,
)
from indexer.search.results import Results, merge_answers

logger = logging.getLogger(__name__)

_ALL_SUFFIXES = (*FIELD_LANGUAGES, UNKNOWN)
_FACETS = ("lang", "warc_target_hostname.raw")


class Searcher:
    """One connection to an index, which threads may share. Use it in a `with` block."""

    def __init__(
        self, es: str | Sequence[str] = (), index: str = "warcdex", security: Security | None = None
    ) -> None:
        check_index_name(index, wildcards=True)
        elsewhere = es or (security or Security()).with_environment().cloud_id
        if not elsewhere and not node_dir(data_dir()).exists():
            raise SetupError(
                "Nothing is indexed yet. Run `warcdex index INPUT` first, "
                "or name a server with --es."
            )
        self._index, self._server = index, Server.at(es, security)
        self._open = ExitStack()
        self._client = self._open.enter_context(session(self._server))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def search(
        self,
        query: str,
        *,
        lang: str | None = None,
        host: str | None = None,
        size: int = 10,
        page: int = 1,
        min_spam_rank: float | None = None,
        collapse: bool = True,
        explain: bool = False,
        facets: bool = False,
    ) -> Results:
        if page < 1:
            raise QueryError("--page must be 1 or more.")
        parsed = Query.parse(query, lang, size * page)
        client, index = self._client, self._index
        try:
            suffixes = _suffixes_in_use(client, self._server, index)
            weights = dict.fromkeys([field_suffix(parsed.lang)] if parsed.lang else suffixes, 1.0)
            if len(weights) > 1:
                counts = _answers(client, index, counting_requests(parsed, suffixes))
                weights = weigh_languages(counts)
            requests = ranking_requests(parsed, weights)
            for request in requests:
                if host:
                    on_host = {"term": {"warc_target_hostname.domains": host}}
                    request["query"] = {"bool": {"must": request["query"], "filter": on_host}}
                request["aggs"] = {
                    name: {"terms": {"field": name}} for name in (_FACETS if facets else ())
                }
            answers = _answers(client, index, requests)
            results = merge_answers(answers, size * page)
            if parsed.lang and not results.total:
                in_language = client.count(index=index, query={"term": {"lang": parsed.lang}})
                if not in_language["count"]:
                    logger.warning("No page in '%s' has the language '%s'.", index, parsed.lang)
        except (ApiError, TransportError) as error:
            raise SetupError(describe(error, self._server)) from None
        languages, hosts = (_facet(answers if facets else (), name) for name in _FACETS)
        hits = results.hits[size * (page - 1) :]
        return Results(results.total, hits, languages, hosts, results.total > size * page)

    def document(self, uuid: str) -> dict[str, Any] | None:
        """The stored fields of the page with this id."""
        try:
            (answer,) = _answers(
                self._client, self._index, [{"query": {"ids": {"values": [uuid]}}}]
            )
        except (ApiError, TransportError) as error:
            raise SetupError(describe(error, self._server)) from None
        return next((hit["_source"] for hit in answer["hits"]["hits"]), None)


def _facet(answers: Sequence[Mapping[str, Any]], name: str) -> list[tuple[str, int]]:
    counts: Counter[str] = Counter()
    for answer in answers:
        for bucket in answer["aggregations"][name]["buckets"]:
            counts[bucket["key"]] += bucket["doc_count"]
    return counts.most_common()


def search_index(
    query: str,
    *,
    es: str | Sequence[str] = (),
    index: str = "warcdex",
    security: Security | None = None,
    **options: Any,
) -> Results:
    """One search, with the options of `Searcher.search`."""
    with Searcher(es, index, security) as searcher:
        return searcher.search(query, **options)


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
