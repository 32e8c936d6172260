"""How Solr is asked for a ranking without its content."""

from collections.abc import Iterator

from indexer.search.ranking.order import Ranked
from indexer.search.solr.dates import TIME_FIELDS
from indexer.search.solr.exchange import Exchange
from indexer.search.solr.others import HASH, URL
from indexer.search.times import milliseconds
from indexer.servers.passage_fields import PLACES, place_of
from indexer.servers.solr.schema import GROUP
from indexer.servers.solr.server import Parameters

# Equal scores need an order too, or a hit could be on two pages of results.
BY_SCORE, BY_URL, BY_UUID = "score desc", f"{URL} asc", "uuid asc"
# Solr reads no stored text if it can take all of these from its columns.
_RANKED = ",".join(
    (f"url:field({URL}),trec_id:field(warc_trec_id),score,uuid,lang", HASH, GROUP, *TIME_FIELDS)
)


def names_by(exchange: Exchange, parameters: Parameters) -> list[tuple[str, float]]:
    asked = {"sort": BY_SCORE, "fl": "trec_id:field(warc_trec_id),score,uuid", **parameters}
    found = exchange.select(asked)["response"]["docs"]
    return [(one.get("trec_id") or one["uuid"], one["score"]) for one in found]


def ranked_by(exchange: Exchange, parameters: Parameters, passage: int = 0) -> Iterator[Ranked]:
    """`passage` is the number of the one that the query scores, if it does."""
    fields = f"{_RANKED},{PLACES}" if passage else _RANKED
    asked = {"sort": f"{BY_SCORE},{BY_URL},{BY_UUID}", "fl": fields, **parameters}
    for one in exchange.select(asked)["response"]["docs"]:
        yield Ranked(
            score=one["score"],
            url=one.get("url", ""),
            uuid=one["uuid"],
            index=exchange.collection.name,
            lang=one.get("lang", ""),
            content_hash=one.get(HASH),
            duplicate_group=one.get(GROUP),
            trec_id=one.get("trec_id"),
            time=next((milliseconds(one[name]) for name in TIME_FIELDS if name in one), None),
            passage=place_of(one[PLACES], passage) if passage else None,
        )
