"""Opens the holdings of an index or a collection."""

from collections.abc import Sequence

from indexer.common.errors import SetupError
from indexer.search.holdings.holdings import Captured, Holdings
from indexer.servers.elasticsearch.security import Security

__all__ = ["Captured", "Holdings", "open_holdings"]


def open_holdings(
    es: str | Sequence[str], solr: str | None, index: str, security: Security | None
) -> Holdings:
    if solr is None:
        from indexer.search.holdings.elasticsearch import ElasticsearchHoldings

        return ElasticsearchHoldings(es, index, security)
    if es:
        raise SetupError("`es` and `solr` both name a server. Give one of them.")
    if security not in (None, Security()):
        raise SetupError(
            "The credentials of `es` are not for Solr. Put an account into its address."
        )
    from indexer.search.holdings.solr import SolrHoldings

    return SolrHoldings(solr, index)
