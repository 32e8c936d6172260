"""How Solr is asked for what pages hold."""

from collections.abc import Iterator, Mapping
from typing import Any

from indexer.search.retrieval import STORED, Content, Highlighted, Wanted
from indexer.search.showing.long_texts import LONGEST_ANALYSED
from indexer.search.solr import syntax
from indexer.search.solr.exchange import Exchange
from indexer.search.solr.translation import Translator
from indexer.servers.solr.fields import text_field
from indexer.servers.solr.schema import dictionary_field

_HIGHLIGHTING = {
    "hl": "true",
    "hl.method": "unified",
    "hl.encoder": "html",
    "hl.fragsize": 0,
    # Solr counts a character beyond U+FFFF as two.
    "hl.maxAnalyzedChars": 2 * LONGEST_ANALYSED,
    "hl.requireFieldMatch": "true",
}


def fetch_contents(
    exchange: Exchange, translator: Translator, factors: Mapping[str, str], wanted: Wanted
) -> Iterator[Content]:
    """`factors` are the functions whose values are wanted."""
    plain = {name: text_field(name, wanted.suffix) for name in wanted.plain}
    highlighted = {
        name: (text_field(name, wanted.suffix), dictionary_field(name, wanted.suffix))
        for name in wanted.highlighted
    }
    asked: dict[str, Any] = {
        "q": syntax.among("uuid", [one.uuid for one in wanted.pages]),
        "fq": [translator.required(wanted.only)] if wanted.only else [],
        "rows": len(wanted.pages),
        "fl": ["uuid", *STORED, *plain.values(), *(f"{n}_factor:{f}" for n, f in factors.items())],
    }
    if highlighted:
        query = syntax.any_of(map(translator.required, wanted.highlighted.values()))
        fields = [first for first, _ in highlighted.values()]
        fields += translator.second_fields.intersection(one for _, one in highlighted.values())
        asked |= {"hl.fl": ",".join(fields), "hl.q": query, **_HIGHLIGHTING}
    answer = exchange.select(asked)
    for stored in answer["response"]["docs"]:
        texts = answer.get("highlighting", {}).get(stored["uuid"], {})
        yield Content(
            stored,
            {name: stored[f"{name}_factor"] for name in factors},
            {name: stored.get(field, "") for name, field in plain.items()},
            {
                name: Highlighted(*(texts.get(one, ()) for one in both))
                for name, both in highlighted.items()
            },
        )
