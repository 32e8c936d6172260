"""Each language's analyzer, as a chain of Lucene's own parts."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import NamedTuple, Self

from indexer.document.languages import UNKNOWN

Part = Mapping[str, str]

EXTRAS = "analysis-extras"
"""The module of Solr that has analyzers for Polish, Ukrainian, Chinese and all other scripts."""

ARTICLES = {
    "ca": "d l m n s t",
    "ga": "b d m",
    "it": "agl all c coll d dagl dall degl dell l m negl nell s sugl sull t un v",
}
"""What an apostrophe joins to the next word. Lucene has those of French built in."""

_STANDARD = {"name": "standard"}
_GRAMS = {"name": "cjkBigram", "outputUnigrams": "true"}


class Analyzer(NamedTuple):
    filters: tuple[Part, ...]
    stop: Part | None = None
    stemming: tuple[Part, ...] = ()
    tokenizer: Part = _STANDARD
    char_filter: Part | None = None

    def for_text(self) -> Self:
        """Stop words are indexed, so that phrases are exact."""
        return self._replace(stop=None)

    def for_words(self) -> Self:
        """A query's loose words lose their stop words, and characters that a bigram covers."""
        pairs = {"name": "cjkBigram"}
        return self._replace(filters=tuple(pairs if x == _GRAMS else x for x in self.filters))


def articles_file(lang: str) -> str:
    return f"articles_{lang}.txt"


def _parts(*parts: str | Part) -> tuple[Part, ...]:
    return tuple({"name": part} if isinstance(part, str) else part for part in parts)


def _stop(resource: str) -> Part:
    """A list inside Lucene's jars."""
    stop = {"name": "stop", "words": f"org/apache/lucene/analysis/{resource}"}
    return stop | {"format": "snowball"} if resource.startswith("snowball/") else stop


def _listed(folder: str, *stemming: str | Part, before: tuple[str | Part, ...] = ()) -> Analyzer:
    filters = _parts(*before or ("lowercase",))
    return Analyzer(filters, _stop(f"{folder}/stopwords.txt"), _parts(*stemming))


def _snowball_listed(name: str, *stemming: str, before: tuple[str | Part, ...] = ()) -> Analyzer:
    stemmers = _parts(*stemming or (_snowball(name.title()),))
    stop = _stop(f"snowball/{name}_stop.txt")
    return Analyzer(_parts(*before or ("lowercase",)), stop, stemmers)


def _snowball(language: str) -> Part:
    return {"name": "snowballPorter", "language": language}


def _elision(lang: str) -> Part:
    return {"name": "elision", "articles": articles_file(lang), "ignoreCase": "true"}


def _without_endings(language: str) -> Analyzer:
    """The fallback of the index template, for a language whose stemmer is in a module."""
    template = json.loads(files("indexer.templates").joinpath("warcdex.json").read_bytes())
    endings = template["template"]["settings"]["analysis"]["filter"][f"{language}_endings"]
    cut = {"name": "patternReplace", "pattern": endings["pattern"], "replacement": ""}
    return Analyzer(_parts("lowercase", cut))


_DIGITS = ("lowercase", "decimalDigit")
_INDIC = (*_DIGITS, "indicNormalization")
_BIGRAMS = Analyzer(_parts("cjkWidth", "lowercase", _GRAMS))
_BUILT_IN = {
    "ar": _listed("ar", "arabicNormalization", "arabicStem", before=_DIGITS),
    "bg": _listed("bg", "bulgarianStem"),
    "bn": _listed("bn", "bengaliStem", before=(*_INDIC, "bengaliNormalization")),
    "ca": _listed("ca", _snowball("Catalan"), before=("lowercase", _elision("ca"))),
    "ckb": _listed("ckb", "soraniStem", before=("soraniNormalization", *_DIGITS)),
    "cs": _listed("cz", "czechStem"),
    "da": _snowball_listed("danish"),
    "de": _snowball_listed("german", "germanNormalization", "germanLightStem"),
    "el": _listed("el", "greekStem", before=("greekLowercase",)),
    "en": Analyzer(
        _parts("englishPossessive", "lowercase"), {"name": "stop"}, _parts("porterStem")
    ),
    "es": _snowball_listed("spanish", "spanishLightStem"),
    "et": _listed("et", _snowball("Estonian")),
    "eu": _listed("eu", _snowball("Basque")),
    "fa": _listed(
        "fa", "persianStem", before=(*_DIGITS, "arabicNormalization", "persianNormalization")
    )._replace(char_filter={"name": "persian"}),
    "fi": _snowball_listed("finnish"),
    "fr": _snowball_listed("french", "frenchLightStem", before=("lowercase", "elision")),
    "ga": _snowball_listed("irish", before=(_elision("ga"), "irishLowercase")),
    "gl": _listed("gl", "galicianStem"),
    "hi": _listed("hi", "hindiStem", before=(*_INDIC, "hindiNormalization")),
    "hu": _snowball_listed("hungarian"),
    "hy": _listed("hy", _snowball("Armenian")),
    "id": _listed("id", "indonesianStem"),
    "it": _snowball_listed("italian", "italianLightStem", before=("lowercase", _elision("it"))),
    "ja": Analyzer(
        _parts("japaneseBaseForm", "lowercase"),
        _stop("ja/stopwords.txt"),
        _parts("japaneseKatakanaStem"),
        {"name": "japanese", "mode": "search"},
        {"name": "cjkWidth"},
    ),
    "ko": Analyzer(
        (),
        {"name": "koreanPartOfSpeechStop"},
        _parts("koreanReadingForm", "lowercase"),
        {"name": "korean", "decompoundMode": "discard"},
    ),
    "lt": _listed("lt", _snowball("Lithuanian")),
    "lv": _listed("lv", "latvianStem"),
    "nl": _snowball_listed("dutch"),
    "no": _snowball_listed("norwegian"),
    "pt": _snowball_listed("portuguese", "portugueseLightStem"),
    "ro": _listed("ro", _snowball("Romanian"), before=("lowercase", "romanianNormalization")),
    "ru": _snowball_listed("russian"),
    "sr": _listed("sr", _snowball("Serbian"), "serbianNormalization"),
    "sv": _snowball_listed("swedish"),
    "th": _listed("th", before=_DIGITS)._replace(tokenizer={"name": "thai"}),
    "tr": _listed("tr", _snowball("Turkish"), before=("apostrophe", "turkishLowercase")),
}
_UKRAINIAN = {"name": "morfologik", "dictionary": "ua/net/nlp/ukrainian.dict"}
_APOSTROPHES = {"name": "patternReplace", "pattern": "[\u2018\u2019\u02bc]", "replacement": "'"}
_OF_EXTRAS = {
    "pl": _listed("pl", "stempelPolishStem"),
    "uk": _listed("uk", _UKRAINIAN)._replace(char_filter=_APOSTROPHES),
    # Its list of stop words is of punctuation, which no field should hold.
    "zh": Analyzer(
        _parts(_stop("cn/smart/stopwords.txt"), "porterStem"), tokenizer={"name": "hmmChinese"}
    ),
    UNKNOWN: Analyzer(_parts("icuNormalizer2"), tokenizer={"name": "icu"}),
}


def analyzers(with_extras: bool) -> dict[str, Analyzer]:
    """By the suffix of a language's fields."""
    if with_extras:
        return _BUILT_IN | _OF_EXTRAS
    fallbacks = {"pl": _without_endings("polish"), "uk": _without_endings("ukrainian")}
    return _BUILT_IN | fallbacks | {"zh": _BIGRAMS, UNKNOWN: _BIGRAMS}


def describe_analyzers(with_extras: bool) -> str:
    if with_extras:
        return f"Analyzers: Solr's own for all languages, with its module {EXTRAS}."
    return (
        "Analyzers: Solr's own, and simpler ones for Polish, Ukrainian and Chinese "
        f"(Solr was started without its module {EXTRAS})."
    )
