"""The filters and the timeline beside a search's hits, each value with the link that toggles it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from indexer.common.web_addresses import registered_domain
from indexer.search.results import Results
from indexer.search.web import display, links
from indexer.search.web.parameters import PageParameters

HEADINGS = {
    "year": "Year",
    "lang": "Language",
    "type": "Type",
    "collection": "Collection",
    "domain": "Domain",
    "host": "Host",
    "entity": "Entity",
}
# One wrong date must not stretch the timeline over centuries.
_LONGEST_GAP = 10
_LABELS = {"lang": display.language_name, "type": display.type_name}

Value = str | int


class Choice(NamedTuple):
    name: str
    label: str
    link: str
    is_chosen: bool
    pages: int = 0
    may_be_more: bool = False


def chosen(asked: PageParameters) -> list[Choice]:
    return [_choice(asked, name, value) for name in HEADINGS for value in _values(asked, name)]


def unfiltered(asked: PageParameters) -> str:
    return links.search(PageParameters(q=asked.q, mode=asked.mode, sort=asked.sort))


def offered(asked: PageParameters, results: Results) -> dict[str, list[Choice]]:
    """By the filter's name. Chosen values come first, so that they are never folded away."""
    domains: Counter[str] = Counter()
    for host, pages in results.hosts:
        domains[registered_domain(host)] += pages
    # Only the commonest hosts are counted.
    is_partial = domains.total() < results.total
    counts = {
        "lang": results.languages,
        "type": results.types,
        "collection": results.collections,
        "domain": domains.most_common() if domains != dict(results.hosts) else [],
        "host": results.hosts,
        "entity": results.entities,
    }
    filters = {}
    for name, counted in counts.items():
        # On most indexes these have one value, which would narrow nothing.
        if name in ("type", "collection", "domain") and _is_all(counted, results):
            continue
        more = name == "domain" and is_partial
        choices = [_choice(asked, name, value, pages, more) for value, pages in counted]
        if choices:
            filters[name] = sorted(choices, key=lambda one: not one.is_chosen)
    return filters


def timeline(asked: PageParameters, results: Results) -> list[Choice]:
    """With the years between that have no hit."""
    years: list[tuple[int, int]] = []
    for year, pages in results.years:
        if years and year - years[-1][0] <= _LONGEST_GAP:
            years += [(empty, 0) for empty in range(years[-1][0] + 1, year)]
        years.append((year, pages))
    return [_choice(asked, "year", year, pages) for year, pages in years]


def _is_all(counted: Iterable[tuple[str, int]], results: Results) -> bool:
    return [pages for _, pages in counted] == [results.total]


def _values(asked: PageParameters, name: str) -> list[Value]:
    given = getattr(asked, name)
    return [one for one in (given if name == "entity" else [given]) if one and str(one).strip()]


def _choice(
    asked: PageParameters, name: str, value: Value, pages: int = 0, may_be_more: bool = False
) -> Choice:
    values = _values(asked, name)
    is_chosen = value in values
    toggled: object = PageParameters.model_fields[name].default if is_chosen else value
    if name == "entity":
        toggled = [one for one in values if one != value] if is_chosen else [*values, value]
    label = _LABELS.get(name, display.shown_address)(str(value))
    link = links.search(asked, **{name: toggled})
    return Choice(name, label, link, is_chosen, pages, may_be_more)
