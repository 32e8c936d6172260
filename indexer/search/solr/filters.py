"""A query's filters, as Solr's filter queries."""

from math import ceil
from typing import assert_never

from indexer.search.operators import (
    Entity,
    Filter,
    InCollection,
    Language,
    MediaType,
    MinSpamRank,
    Period,
    Site,
)
from indexer.search.query import Query
from indexer.search.solr import syntax
from indexer.search.solr.dates import in_period
from indexer.servers.solr.fields import ENTITY_KEYS, entity_key
from indexer.servers.solr.schema import DOMAINS


def filter_queries(query: Query, has_collections: bool = True) -> list[str]:
    def passing(one: Filter) -> str:
        # Solr refuses a query for a field that the collection lacks.
        lacking = isinstance(one, InCollection) and not has_collections
        return syntax.NOTHING if lacking else _passing(one)

    wanted = [syntax.any_of(map(passing, group)) for group in query.filters]
    unwanted = [syntax.none_of([passing(one)]) for one in query.excluded_filters]
    return wanted + unwanted


def _passing(one: Filter) -> str:
    match one:
        case Site(host, ""):
            return syntax.term(DOMAINS, host)
        case Site(host, path):
            below = f"warc_target_path:{syntax.literal(path)}*"
            return syntax.all_of((syntax.term(DOMAINS, host), below))
        case Language(code):
            return syntax.term("lang", code)
        case Period():
            return in_period(one)
        case MediaType(names):
            return syntax.among("content_type", names)
        case InCollection(name):
            return syntax.term("collection", name)
        case MinSpamRank(percentile):
            # Said in the negative, so that pages without a spam rank pass.
            return syntax.none_of([f"spam_rank:[* TO {ceil(percentile)}}}"])
        case Entity(name, kind):
            return syntax.term(ENTITY_KEYS, entity_key(name, kind))
    assert_never(one)
