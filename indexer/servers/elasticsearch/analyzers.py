"""The languages' chains as analyzers of Elasticsearch and OpenSearch, and the rules that map them.

scripts/write_template.py writes both into the template's file.
"""

import re
from copy import deepcopy
from typing import Any

from indexer.servers.analysis import (
    ARTICLES,
    FOR_WRITTEN_FORMS,
    LANGUAGES,
    UNSPACED_LANGUAGES,
    WHOLE_PAGE,
    WRITTEN_FORMS,
    Chain,
    Part,
)
from indexer.servers.respelling import RESPELLINGS, escaped

Definitions = dict[str, dict[str, Any]]

_OF_ADDRESSES: Definitions = {
    "tokenizer": {
        "url_words": {
            "type": "char_group",
            "tokenize_on_chars": ["whitespace", "punctuation", "symbol"],
        },
        "parent_domains": {"type": "path_hierarchy", "delimiter": ".", "reverse": True},
    },
    "filter": {"domain_length": {"type": "length", "max": 255}},
    "analyzer": {
        "url_words": {"tokenizer": "url_words", "filter": ["lowercase"]},
        "parent_domains": {"tokenizer": "parent_domains", "filter": ["lowercase", "domain_length"]},
    },
}


def analysis_settings() -> Definitions:
    settings: Definitions = {"char_filter": {}, **deepcopy(_OF_ADDRESSES)}

    def named(kind: str, part: Part) -> str:
        name, definition = _translated(part)
        if definition:
            settings[kind][name] = definition
        return name

    def analyzer(chain: Chain) -> dict[str, Any]:
        return {
            "char_filter": [named("char_filter", one) for one in chain.char_filters],
            "tokenizer": chain.tokenizer["name"],
            "filter": [named("filter", one) for one in chain.filters],
        }

    settings["analyzer"][WRITTEN_FORMS] = analyzer(FOR_WRITTEN_FORMS)
    for suffix, language in LANGUAGES.items():
        settings["analyzer"] |= {
            f"{suffix}_text": analyzer(language.for_text()),
            f"{suffix}_words": analyzer(language.for_words()),
            f"{suffix}_phrase": analyzer(language.for_phrases()),
        }
    return settings


def language_rules() -> list[dict[str, Any]]:
    """Dynamic templates. Of those that match a field, the first applies."""
    rules = []
    for suffix in LANGUAGES:
        whole = {"path_match": f"{WHOLE_PAGE}_lang.{suffix}", "mapping": _text_mapping(suffix)}
        copied = {} if suffix in UNSPACED_LANGUAGES else {"copy_to": WRITTEN_FORMS}
        others = {"path_match": f"*_lang.{suffix}", "mapping": _text_mapping(suffix) | copied}
        rules += [{f"{WHOLE_PAGE}_{suffix}": whole}, {f"lang_{suffix}": others}]
    return rules


def _text_mapping(suffix: str) -> dict[str, Any]:
    return {
        "type": "text",
        "analyzer": f"{suffix}_text",
        "search_analyzer": f"{suffix}_words",
        "search_quote_analyzer": f"{suffix}_phrase",
    }


def _translated(part: Part) -> tuple[str, dict[str, Any] | None]:
    """A name, and its definition unless the server has it built in."""
    name = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", part["name"])
    match name.split("_"), part:
        case _, {"label": label, "pattern": pattern, "replacement": replacement}:
            return label, {"type": name, "pattern": pattern, "replacement": replacement}
        case ["mapping"], _:
            rules = [f"{escaped(old)}=>{escaped(new)}" for old, new in RESPELLINGS.items()]
            # Servers split it at the commas. Elasticsearch would copy a list rule by rule, each
            # time that it validates any setting of the analysis.
            return "respelling", {"type": "mapping", "mappings": ",".join(rules)}
        case ["length"], {"max": most}:
            return "short_words", {"type": name, "max": int(most)}
        case ["stop"], {"language": language}:
            return f"{language}_stop_words", {"type": "stop", "stopwords": f"_{language}_"}
        case ["snowball", _], {"language": language}:
            return f"{language.lower()}_snowball", {"type": "snowball", "language": language}
        case ["elision"], {"articles": lang}:
            articles = ARTICLES[lang].split()
            return f"{lang}_elision", {"type": name, "articles": articles, "articles_case": True}
        case ["ascii", "folding"], _:
            return "also_plain", {"type": "asciifolding", "preserve_original": True}
        case ["cjk", "bigram"], {"outputUnigrams": _}:
            return "unigrams_and_bigrams", {"type": name, "output_unigrams": True}
        case [language, "lowercase"], _:
            return name, {"type": "lowercase", "language": language}
        case [language, "light", "stem"], _:
            return f"{language}_stemmer", {"type": "stemmer", "language": f"light_{language}"}
        case [language, "stem"], _:
            return f"{language}_stemmer", {"type": "stemmer", "language": language}
        case [language, "possessive"], _:
            return name, {"type": "stemmer", "language": f"possessive_{language}"}
    return name, None
