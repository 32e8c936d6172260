"""What the pages need of a Solr collection beside searches."""

from typing import Any

from indexer.search.holdings.api import Holdings
from indexer.search.solr.searcher import SolrSearcher


class ServedCollection(SolrSearcher):
    def __init__(self, url: str, holdings: Holdings, embedding_model: str | None) -> None:
        super().__init__(url, holdings.name, embedding_model)
        self._holdings = holdings

    def document(self, uuid: str) -> dict[str, Any] | None:
        found = self._holdings.find(uuid)
        # It also finds by address and by other ids, which these routes do not take.
        return found.fields() if found and found.uuid == uuid else None
