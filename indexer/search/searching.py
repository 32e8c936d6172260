"""Running queries against an index: the one way for the command, the library and the page."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, Self

from indexer.document.errors import QueryError
from indexer.document.languages import field_suffix
from indexer.document.trec import RUN_DEPTH, Ranking, Topic
from indexer.engine.security import Security
from indexer.search.clauses import CLAUSE_BUDGET, most_terms
from indexer.search.hits import hit_requests, read_hits
from indexer.search.language_weights import counting_requests, weigh_languages
from indexer.search.matching import matches
from indexer.search.operators import Clause
from indexer.search.profile import PROFILE_REQUESTS, Profile
from indexer.search.query import Query
from indexer.search.ranking import (
    Answers,
    bucket_counts,
    copy_requests,
    facet,
    merge_ranked,
    ranking_requests,
    total,
)
from indexer.search.remote_index import RemoteIndex
from indexer.search.results import Results

logger = logging.getLogger(__name__)

MAX_DEPTH = 10_000
"""How far down a ranking servers go."""


class Searcher:
    """One connection to an index, which threads may share. Use it in a `with` block."""

    def __init__(
        self, es: str | Sequence[str] = (), index: str = "warcdex", security: Security | None = None
    ) -> None:
        self._index = RemoteIndex(es, index, security)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._index.close()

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
        """One page of hits. A fault of the query or of an option is a `QueryError`."""
        parsed = Query.parse(query).narrowed(lang, host, min_spam_rank)
        _check_paging(size, page)
        end = size * page
        profile = self._profile(parsed)
        matching = self._matches(parsed, profile)
        # One hit more tells whether there is a next page.
        depth = min(end + 1, MAX_DEPTH)
        answers = self._rank(matching, profile, depth, collapse=collapse, facets=facets)
        ranked = merge_ranked(answers, collapse=collapse)
        shown = ranked[end - size : end]
        requests = hit_requests(parsed, shown, profile.priors if explain else ())
        details = self._index.answers(requests + copy_requests(matching, shown if collapse else ()))
        return Results(
            total=total(answers),
            hits=read_hits(shown, details, bucket_counts(details, "copies"), explain=explain),
            languages=facet(answers, "languages"),
            hosts=facet(answers, "hosts"),
            has_next=0 < size <= MAX_DEPTH - end and len(ranked) > end,
        )

    def check(
        self,
        *,
        lang: str | None = None,
        size: int = 10,
        page: int = 1,
        min_spam_rank: float | None = None,
    ) -> None:
        """Refuse now what every search would refuse: these options, or the index."""
        Query().narrowed(lang, None, min_spam_rank)
        _check_paging(size, page)
        self._index.check()

    def document(self, uuid: str) -> dict[str, Any] | None:
        """The stored fields of the page with this id."""
        wanted = {"term": {"uuid": uuid.encode(errors="replace").decode()}}
        self._index.check()
        (answer,) = self._index.answers([{"query": wanted, "size": 1}])
        return next((hit["_source"] for hit in answer["hits"]["hits"]), None)

    def rank_topics(
        self,
        topics: Sequence[Topic],
        *,
        lang: str | None = None,
        size: int = RUN_DEPTH,
        min_spam_rank: float | None = None,
    ) -> Iterator[tuple[Topic, Ranking]]:
        """Each topic's `size` best documents, under their TREC ids or else their UUIDs."""
        _check_paging(size, 1)
        for topic in topics:
            if most_terms(topic.text) > CLAUSE_BUDGET:
                raise QueryError(f"Topic {topic.id} has over {CLAUSE_BUDGET} words. Shorten it.")
        profile = self._profile(Query().narrowed(lang, None, min_spam_rank))
        for topic in topics:
            query = Query.of_topic(topic.text).narrowed(lang, None, min_spam_rank)
            yield topic, self._distinct(self._matches(query, profile), profile, size)

    def _distinct(self, matching: Sequence[Clause], profile: Profile, size: int) -> Ranking:
        """Pages can share a TREC id, so it may take more hits than `size`."""
        depth = size
        while True:
            answers = self._rank(matching, profile, depth)
            scores: dict[str, float] = {}
            for one in merge_ranked(answers, collapse=False)[:depth]:
                scores.setdefault(one.trec_id or one.uuid, one.score)
            if len(scores) >= size or depth >= min(total(answers), MAX_DEPTH):
                return list(scores.items())[:size]
            depth = min(2 * depth, MAX_DEPTH)

    def _profile(self, query: Query) -> Profile:
        self._index.check()
        # The server keeps these answers until the index changes.
        profile = Profile.read(self._index.answers(PROFILE_REQUESTS, request_cache=True))
        for lang in sorted((query.languages or set()) - profile.languages):
            logger.warning("No page in '%s' has the language '%s'.", self._index.name, lang)
        return profile

    def _matches(self, query: Query, profile: Profile) -> list[Clause]:
        wanted = query.languages
        suffixes = profile.pages.keys() if wanted is None else set(map(field_suffix, wanted))
        pages = {suffix: count for suffix, count in profile.pages.items() if suffix in suffixes}
        counts = self._index.answers(counting_requests(query, pages))
        return matches(query, weigh_languages(pages, counts))

    def _rank(
        self,
        matching: Sequence[Clause],
        profile: Profile,
        depth: int,
        *,
        collapse: bool = False,
        facets: bool = False,
    ) -> Answers:
        requests = ranking_requests(matching, profile, depth, collapse=collapse, facets=facets)
        # With the statistics of all index shards, equal pages have equal scores.
        return self._index.answers(requests, search_type="dfs_query_then_fetch")


def _check_paging(size: int, page: int) -> None:
    if not 0 <= size <= MAX_DEPTH:
        raise QueryError(f"--size must be between 0 and {MAX_DEPTH}.")
    if page < 1:
        raise QueryError("--page must be 1 or more.")
    if size * page > MAX_DEPTH:
        raise QueryError(
            f"Only the first {MAX_DEPTH:,} hits can be shown. Lower --page, or narrow the query."
        )


def search_index(
    query: str,
    *,
    es: str | Sequence[str] = (),
    index: str = "warcdex",
    security: Security | None = None,
    lang: str | None = None,
    host: str | None = None,
    size: int = 10,
    page: int = 1,
    min_spam_rank: float | None = None,
    collapse: bool = True,
    explain: bool = False,
    facets: bool = False,
) -> Results:
    """One page of the best hits for a query, over a connection of its own."""
    with Searcher(es, index, security) as searcher:
        return searcher.search(
            query,
            lang=lang,
            host=host,
            size=size,
            page=page,
            min_spam_rank=min_spam_rank,
            collapse=collapse,
            explain=explain,
            facets=facets,
        )
