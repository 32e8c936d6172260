"""Opens the holdings of an index or a collection."""

from collections.abc import Sequence

from indexer.search.holdings.holdings import Captured, Holdings
from indexer.search.server_choice import check_only_solr
from indexer.servers.elasticsearch.security import Security

__all__ = ["Captured", "Holdings", "open_holdings"]


def open_holdings(
    es: str | Sequence[str], solr: str | None, index: str, security: Security | None
) -> Holdings:
    if solr is None:
        from indexer.search.holdings.elasticsearch import ElasticsearchHoldings

        return ElasticsearchHoldings(es, index, security)
    check_only_solr(es, security)
    from indexer.search.holdings.solr import SolrHoldings

    return SolrHoldings(solr, index)
