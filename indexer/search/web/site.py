"""What the routes serve."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from fastapi import HTTPException, Response

from indexer.common.errors import WarcdexError
from indexer.document.field_style import FieldStyle, canonical_uuid
from indexer.search.elasticsearch.searcher import ElasticsearchSearcher
from indexer.search.holdings.api import Holdings, open_holdings
from indexer.search.holdings.payloads import Places
from indexer.search.request import RELEVANCE, SearchRequest
from indexer.search.reranking.settings import RerankSettings
from indexer.search.web.history import History
from indexer.search.web.models import Document
from indexer.search.web.pages import render
from indexer.search.web.replay import Replay
from indexer.search.web.solr import ServedCollection
from indexer.servers.elasticsearch.security import Security

UNKNOWN_ID = "The index has no page with this id. Search for the page instead."


@dataclass(frozen=True)
class Site:
    searcher: ElasticsearchSearcher | ServedCollection
    holdings: Holdings
    places: Places | None
    """Where records may be read. Without it, none is."""
    replay: Replay | None
    reranking: RerankSettings = RerankSettings()

    def completed(self, request: SearchRequest) -> SearchRequest:
        """With what only the person who started the server may choose."""
        return replace(request, **asdict(self.reranking)) if request.sort == RELEVANCE else request

    def document(self, uuid: str) -> Document:
        return self.stored(uuid)[0]

    def stored(self, uuid: str) -> tuple[Document, dict[str, Any]]:
        """With its fields as the index has them."""
        # Lists of captures spell ids in one style, whichever the index has.
        spellings = [uuid, *(style.uuid(canonical_uuid(uuid)) for style in FieldStyle)]
        for one in dict.fromkeys(spellings):
            if stored := self.searcher.document(one):
                return Document.of(one, stored), stored
        raise HTTPException(404, UNKNOWN_ID)

    def history(self, url: str) -> History:
        return History(self.holdings.captures(url))

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        return render(template, status, modes=self._modes(), replay=self.replay, **values)

    def _modes(self) -> Sequence[str]:
        # The form is shown even while the server is away.
        with suppress(WarcdexError):
            return self.searcher.modes()
        return ()


@contextmanager
def open_site(
    es: Sequence[str],
    index: str,
    security: Security | None = None,
    *,
    solr: str | None = None,
    embedding_model: str | None = None,
    archives: Sequence[str] = (),
    replay: str | None = None,
    reranking: RerankSettings | None = None,
) -> Iterator[Site]:
    """A wrong folder or template is refused before a search server is started."""
    replayed = None if replay is None else Replay(replay)
    places = Places(roots=tuple(archives), moved=tuple(archives))
    places.check()
    with open_holdings(es, solr, index, security) as holdings:
        searcher = (
            ElasticsearchSearcher(es, index, security, embedding_model)
            if solr is None
            else ServedCollection(solr, holdings, embedding_model)
        )
        with searcher:
            yield Site(
                searcher,
                holdings,
                places if archives else None,
                replayed,
                reranking or RerankSettings(),
            )
