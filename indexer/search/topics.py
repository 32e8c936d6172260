"""A ranking for each topic of a run."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice

from indexer.common.errors import QueryError
from indexer.common.trec import Ranking, Topic
from indexer.search.finding import MAX_DEPTH, Finder, check_depth
from indexer.search.notices import gaps
from indexer.search.queries.query import Query
from indexer.search.ranking.clauses import CLAUSE_BUDGET, most_terms
from indexer.search.ranking.order import Ranked
from indexer.search.request import SearchRequest
from indexer.search.retrieval import Retrieval
from indexer.search.runs.ahead import map_ahead
from indexer.search.runs.named import by_names
from indexer.search.survey import Survey, partly_answered
from indexer.search.texts import fetch_texts

logger = logging.getLogger(__name__)

TOPICS_AT_ONCE = 4
"""It bounds the load on a shared cluster, and the rankings that wait in memory."""


class WithTexts(list[tuple[str, float]]):
    """The ranking for a request with `text`."""

    def __init__(self, ranking: Ranking, texts: dict[str, str]) -> None:
        super().__init__(ranking)
        self.texts = texts
        """The main content of the pages that no earlier topic has had, by their ids."""


def rank_topics(
    topics: Sequence[Topic],
    request: SearchRequest,
    finder: Finder,
    survey_for: Callable[[str], Survey],
) -> Iterator[tuple[Topic, Ranking]]:
    """Each topic's best documents, under their TREC ids or else their UUIDs.

    Equal scores are in no certain order, since `as_written` gives them that of a run.
    A ranking from part of the index is an error, as it would be scored like a whole one.
    """
    request = request.for_topics()
    check_depth(request)
    for topic in topics:
        if most_terms(topic.text) > CLAUSE_BUDGET:
            raise QueryError(f"Topic {topic.id} has over {CLAUSE_BUDGET} words. Shorten it.")
    survey = survey_for(request.mode)
    for notice in gaps(Query().narrowed(request), survey):
        logger.warning("%s", notice)

    def ranked(topic: Topic) -> tuple[Topic, Retrieval, Ranking, dict[str, Ranked]]:
        retrieval = survey.retrieval(Query.of_topic(topic.text).narrowed(request), request)
        try:
            ranking, pages = _ranking(retrieval, survey, finder)
        except QueryError as error:
            raise QueryError(f"Topic {topic.id}: {error}") from None
        _check_whole(survey, topic)
        return topic, retrieval, ranking, pages

    # A reranker's model has the cores, and leaves the server little to do.
    at_once, fetched = TOPICS_AT_ONCE if request.rerank is None else 1, set[str]()
    with closing(map_ahead(ranked, topics, at_once)) as rankings:
        for topic, retrieval, ranking, pages in rankings:
            if request.text:
                new = {name: one for name, one in pages.items() if name not in fetched}
                ranking = WithTexts(ranking, _texts(retrieval, new))
                fetched.update(new)
                _check_whole(survey, topic)
            yield topic, ranking


def _check_whole(survey: Survey, topic: Topic) -> None:
    if survey.partial():
        raise partly_answered(survey.name, f"topic {topic.id} may lack hits")


def _texts(retrieval: Retrieval, pages: dict[str, Ranked]) -> dict[str, str]:
    held = dict(fetch_texts(retrieval, list(pages.values()), ["body"]))
    # A page may have been deleted since it was ranked.
    return {name: held.get(one, {}).get("body", "") for name, one in pages.items()}


def _ranking(
    retrieval: Retrieval, survey: Survey, finder: Finder
) -> tuple[Ranking, dict[str, Ranked]]:
    """With its pages, if the request is for more than their names and scores."""
    request = retrieval.request
    needs_pages = survey.vectors or request.collapse or request.text or request.rerank is not None
    if not needs_pages and (ranking := by_names(retrieval, request.page_size)) is not None:
        return ranking, {}
    pages = _distinct(retrieval, survey, finder)
    return [(name, one.score) for name, one in pages.items()], pages


def _distinct(retrieval: Retrieval, survey: Survey, finder: Finder) -> dict[str, Ranked]:
    """Pages can share a TREC id, so it may take more hits than the run has."""
    depth = size = retrieval.request.page_size
    while True:
        found, pages = finder.best(retrieval, survey, depth), dict[str, Ranked]()
        for one in found:
            pages.setdefault(one.name, one)
        if len(pages) >= size or len(found) < depth or depth == MAX_DEPTH:
            return dict(islice(pages.items(), size))
        depth = min(2 * depth, MAX_DEPTH)
