"""Opens the searcher for a server, and `search_index` of the Python API."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

from indexer.search.elasticsearch.searcher import ElasticsearchSearcher
from indexer.search.request import SearchRequest
from indexer.search.results import Results
from indexer.search.searcher import Searcher
from indexer.search.server_choice import check_only_solr
from indexer.servers.elasticsearch.security import Security

_Fields = ParamSpec("_Fields")
_Kind = TypeVar("_Kind")


def open_searcher(
    es: str | Sequence[str],
    solr: str | None,
    index: str,
    security: Security | None,
    embedding_model: str | None,
) -> Searcher:
    if solr is None:
        return ElasticsearchSearcher(es, index, security, embedding_model)
    check_only_solr(es, security)
    from indexer.search.solr.searcher import SolrSearcher

    return SolrSearcher(solr, index, embedding_model)


@dataclass(frozen=True, kw_only=True)
class _Search(SearchRequest):
    """A request, and where it goes."""

    query: str = field(kw_only=False)
    es: str | Sequence[str] = ()
    solr: str | None = None
    index: str = "warcdex"
    security: Security | None = None
    embedding_model: str | None = None


def _taking_fields_of(
    kind: Callable[_Fields, _Kind],
) -> Callable[[Callable[[_Kind], Results]], Callable[_Fields, Results]]:
    """Type checkers and `help` then show each field as a parameter, with its type."""

    def decorate(function: Callable[[_Kind], Results]) -> Callable[_Fields, Results]:
        @wraps(function)
        def called(*arguments: _Fields.args, **keywords: _Fields.kwargs) -> Results:
            return function(kind(*arguments, **keywords))

        called.__signature__ = signature(kind).replace(return_annotation=Results)  # type: ignore[attr-defined]
        called.__annotations__ = kind.__init__.__annotations__ | {"return": Results}
        return called

    return decorate


@_taking_fields_of(_Search)
def search_index(search: _Search) -> Results:
    """One page of the best hits for a query, over a connection of its own."""
    place = (search.es, search.solr, search.index, search.security, search.embedding_model)
    with open_searcher(*place) as searcher:
        return searcher.search(search)
