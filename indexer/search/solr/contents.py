"""How Solr is asked for what pages hold."""

from collections.abc import Iterator, Mapping
from typing import Any

from indexer.search.retrieval import STORED, Content, Wanted
from indexer.search.showing.long_texts import LONGEST_ANALYSED
from indexer.search.solr import syntax
from indexer.search.solr.exchange import Exchange
from indexer.search.solr.translation import Translator
from indexer.servers.solr.fields import text_field

_HIGHLIGHTING = {
    "hl": "true",
    "hl.method": "unified",
    "hl.encoder": "html",
    "hl.fragsize": 0,
    # Solr counts a character beyond U+FFFF as two.
    "hl.maxAnalyzedChars": 2 * LONGEST_ANALYSED,
    # A language's fields share their analyzer, so one's query marks them all.
    "hl.requireFieldMatch": "false",
}


def fetch_contents(
    exchange: Exchange, translator: Translator, factors: Mapping[str, str], wanted: Wanted
) -> Iterator[Content]:
    """`factors` are the functions whose values are wanted."""
    plain = {name: text_field(name, wanted.suffix) for name in wanted.plain}
    highlighted = {name: text_field(name, wanted.suffix) for name in wanted.highlighted}
    asked: dict[str, Any] = {
        "q": syntax.among("uuid", [one.uuid for one in wanted.pages]),
        "fq": [translator.required(wanted.only)] if wanted.only else [],
        "rows": len(wanted.pages),
        "fl": ["uuid", *STORED, *plain.values(), *(f"{n}_factor:{f}" for n, f in factors.items())],
    }
    if highlighted:
        query = translator.required(next(iter(wanted.highlighted.values())))
        asked |= {"hl.fl": ",".join(highlighted.values()), "hl.q": query, **_HIGHLIGHTING}
    answer = exchange.select(asked)
    for stored in answer["response"]["docs"]:
        texts = answer.get("highlighting", {}).get(stored["uuid"], {})
        yield Content(
            stored,
            {name: stored[f"{name}_factor"] for name in factors},
            {name: stored.get(field, "") for name, field in plain.items()},
            {name: texts.get(field, ()) for name, field in highlighted.items()},
        )
