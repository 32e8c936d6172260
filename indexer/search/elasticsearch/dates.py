"""The time of a capture on Elasticsearch and OpenSearch: `warc_date`, or else `date`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from indexer.search.elasticsearch.exchange import Answers
from indexer.search.queries.filters import Period
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.matching import one_of
from indexer.search.times import Span, year_of

_CAPTURED, _SERVED = ({"exists": {"field": name}} for name in ("warc_date", "date"))
DATED_BY: Mapping[str | None, Clause] = {
    "warc_date": _CAPTURED,
    "date": {"bool": {"filter": _SERVED, "must_not": _CAPTURED}},
    None: {"bool": {"must_not": [_CAPTURED, _SERVED]}},
}
"""The pages that have their time in each field, and those that have none."""
_FIELDS = list(filter(None, DATED_BY))

TIMES = [{"field": name, "format": "epoch_millis"} for name in _FIELDS]
SPAN = {
    f"span_{name}": {"filter": DATED_BY[name], "aggs": {"times": {"stats": {"field": name}}}}
    for name in _FIELDS
}


def in_period(period: Period) -> Clause:
    days = {"gte": f"{period.first}T00:00:00Z", "lte": f"{period.last}T23:59:59.999Z"}
    served = {"bool": {"filter": {"range": {"date": days}}, "must_not": _CAPTURED}}
    return one_of([{"range": {"warc_date": days}}, served])


def by_year(fields: Iterable[str | None] = DATED_BY) -> dict[str, Any]:
    """The counts for the pages that have their time in these."""

    def histogram(name: str) -> dict[str, Any]:
        return {"date_histogram": {"field": name, "calendar_interval": "year", "min_doc_count": 1}}

    # A filter is tried on every matching page, and `warc_date` needs none.
    each = {
        "warc_date": histogram("warc_date"),
        "date": {"filter": DATED_BY["date"], "aggs": {"years": histogram("date")}},
    }
    return {f"years_{name}": each[name] for name in fields if name}


def years_in(answers: Answers) -> Counter[str]:
    counts: Counter[str] = Counter()
    for found in (answer.get("aggregations", {}) for answer in answers):
        for own in filter(None, (found.get(f"years_{name}") for name in _FIELDS)):
            for bucket in own.get("years", own)["buckets"]:
                counts[str(year_of(bucket["key"]))] += bucket["doc_count"]
    return counts


def span_in(found: Mapping[str, Any], pages: int) -> Span:
    """From the answer to `SPAN`."""
    times = [found[name]["times"] for name in SPAN]
    return Span.of(
        pages, (int(one[end]) for one in times if one["count"] for end in ("min", "max"))
    )
