"""How Elasticsearch and OpenSearch are asked for a ranking without its content."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from indexer.search.elasticsearch.dates import TIMES
from indexer.search.elasticsearch.exchange import Answers, Request, hits_in
from indexer.search.elasticsearch.others import GROUP, HASH, NAMES, URL
from indexer.search.ranking.order import Ranked
from indexer.search.ranking.profile import Profile
from indexer.servers.passage_fields import PLACES, place_of

RANKED_FIELDS: Mapping[str, Any] = {
    # Equal scores need an order too, or a hit could be on two pages of results.
    "sort": ["_score", URL, "uuid"],
    "stored_fields": "_none_",
    "docvalue_fields": ["lang", HASH, "warc_trec_id", "_index", *TIMES],
}


def ranked_fields(profile: Profile) -> Request:
    names = [*RANKED_FIELDS["docvalue_fields"], *[GROUP] * profile.has_groups]
    return {**RANKED_FIELDS, "docvalue_fields": names}


def name_fields(profile: Profile) -> Request:
    """Each field costs as much again, so it asks for the UUID only if a page needs it."""
    have_all = profile.with_trec_ids == profile.languages.total()
    return {"sort": ["_score"], "docvalue_fields": NAMES[:1] if have_all else NAMES}


def names_in(answers: Answers) -> list[tuple[str, float]] | None:
    """None if a page has none of the `name_fields`."""
    (trec_id, uuid), lacking = NAMES, ("",)
    try:
        return [
            (hit["fields"].get(trec_id, lacking)[0] or hit["fields"][uuid][0], hit["_score"])
            for hit in hits_in(answers)
        ]
    except LookupError:
        return None


def ranked_in(requests: Sequence[Request], answers: Answers, passage: int = 0) -> Iterator[Ranked]:
    """`passage` is the number of the one that the requests have scored, if they have."""
    for request, answer in zip(requests, answers, strict=True):
        places = [request["sort"].index(name) for name in RANKED_FIELDS["sort"]]
        for hit in hits_in([answer]):
            score, url, uuid = (hit["sort"][place] for place in places)
            fields = {name: values[0] for name, values in hit["fields"].items() if values}
            time = fields.get("warc_date", fields.get("date"))
            yield Ranked(
                score,
                url or "",
                uuid,
                fields["_index"],
                fields.get("lang", ""),
                fields.get(HASH),
                fields.get(GROUP),
                fields.get("warc_trec_id"),
                None if time is None else int(time),
                place_of(fields[PLACES], passage) if passage else None,
            )
