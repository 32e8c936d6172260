"""Running queries against a collection on Solr, as `Searcher` does against an index."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from indexer.common.errors import QueryError
from indexer.document.vectors import VectorSpace
from indexer.search.base import BaseSearcher, Survey
from indexer.search.ranking.fusion import KEYWORD, check_mode
from indexer.search.ranking.order import Facets, Ranked
from indexer.search.results import Hit, Results
from indexer.search.showing.hits import fetch_hits
from indexer.search.solr import syntax
from indexer.search.solr.contents import fetch_contents
from indexer.search.solr.exchange import Exchange
from indexer.search.solr.profile import Profile
from indexer.search.solr.retrieval import Retrieval, copy_facets, count
from indexer.search.view import View
from indexer.servers.solr.collection import Collection
from indexer.servers.solr.server import SolrServer


class SolrSearcher(BaseSearcher):
    def __init__(self, url: str, collection: str, embedding_model: str | None = None) -> None:
        super().__init__(collection, embedding_model)
        self._collection = Collection(SolrServer.at(url), collection)

    def __exit__(self, *_: object) -> None:
        """The connections belong to the process."""

    def _space(self, mode: str) -> VectorSpace | None:
        check_mode(mode)
        space = self._collection.existing().vectors
        if mode != KEYWORD and not space:
            raise QueryError(
                f"The collection '{self._collection.name}' has no vectors. Use `mode=keyword`, "
                "or index its pages again with `enrich=embedding`."
            )
        return None if mode == KEYWORD else space

    def _survey(self, mode: str) -> Survey:
        space = self._space(mode)
        exchange = Exchange(self._collection)
        profile = Profile.of(exchange)
        if space and not exchange.partial:
            self._warn_of_gaps(profile.with_vectors, profile.languages.total(), space)
        answering = partial(_Answering, exchange, profile)
        languages = frozenset(profile.languages)
        return Survey(languages, profile.has_entities, space, answering, lambda: exchange.partial)


class _Answering(Retrieval):
    def by_keywords(self, view: View) -> Results:
        ranked = self.matching(view.depth, collapse=view.collapse)
        shown = ranked[view.window]
        wanted = (self.facets() if view.facets else {}) | copy_facets(
            shown if view.collapse else ()
        )
        total, counts = self.count(wanted)
        hits = self._hits(shown, counts.get("copies", Counter()), explain=view.explain)
        return view.results(total, hits, len(ranked), counts)

    def details(
        self, shown: Sequence[Ranked], copies: Counter[str], counted: Sequence[Ranked]
    ) -> tuple[list[Hit], Facets]:
        hits = self._hits(shown, copies, explain=False)
        pages = [syntax.among("uuid", [one.uuid for one in counted])] if counted else []
        return hits, count(self.exchange, pages, [], self.facets())[1]

    def _hits(self, shown: Sequence[Ranked], copies: Counter[str], *, explain: bool) -> list[Hit]:
        fetch = partial(fetch_contents, self, self.profile.factors if explain else {})
        return fetch_hits(fetch, self.query, shown, copies, explain=explain)
