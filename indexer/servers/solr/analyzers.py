"""What Solr adds to the languages' chains: its files, and its analyzers with a dictionary."""

from indexer.document.languages import UNKNOWN
from indexer.servers.analysis import ARTICLES, Chain, Part, parts
from indexer.servers.respelling import APOSTROPHES, RESPELLINGS, escaped

EXTRAS = "analysis-extras"
"""The module of Solr that has analyzers for Polish, Ukrainian, Chinese and all other scripts."""

_RESPELLING_FILE = "respelling.txt"
_STANDARD = {"name": "standard"}
# Lucene keeps the lists of the others with those of Snowball.
_STOP_FOLDERS = {
    "arabic": "ar",
    "armenian": "hy",
    "basque": "eu",
    "bengali": "bn",
    "bulgarian": "bg",
    "catalan": "ca",
    "czech": "cz",
    "estonian": "et",
    "galician": "gl",
    "greek": "el",
    "hindi": "hi",
    "indonesian": "id",
    "latvian": "lv",
    "lithuanian": "lt",
    "persian": "fa",
    "romanian": "ro",
    "sorani": "ckb",
    "thai": "th",
    "turkish": "tr",
}


def _articles_file(lang: str) -> str:
    return f"articles_{lang}.txt"


def files() -> dict[str, str]:
    """Those that the analyzers read, by name."""
    rules = (f'"{escaped(old)}" => "{escaped(new)}"' for old, new in RESPELLINGS.items())
    return {
        _RESPELLING_FILE: "\n".join(rules),
        **{_articles_file(lang): each.replace(" ", "\n") for lang, each in ARTICLES.items()},
    }


def attributes(part: Part) -> dict[str, str]:
    """As a schema has them."""
    match part:
        case {"name": "mapping"}:
            return {"name": "mapping", "mapping": _RESPELLING_FILE}
        case {"name": "elision", "articles": lang}:
            return {"name": "elision", "articles": _articles_file(lang), "ignoreCase": "true"}
        case {"name": "stop", "language": "english"}:
            return {"name": "stop"}
        case {"name": "stop", "language": language} if language in _STOP_FOLDERS:
            return _stop(f"{_STOP_FOLDERS[language]}/stopwords.txt")
        case {"name": "stop", "language": language}:
            return _stop(f"snowball/{language}_stop.txt") | {"format": "snowball"}
    return {key: value for key, value in part.items() if key != "label"}


def _stop(resource: str) -> dict[str, str]:
    """A list inside Lucene's jars."""
    return {"name": "stop", "words": f"org/apache/lucene/analysis/{resource}"}


_BUILT_IN = {
    "ja": Chain(
        parts("cjkWidth"),
        {"name": "japanese", "mode": "search"},
        parts(
            "japaneseBaseForm",
            "japanesePartOfSpeechStop",
            _stop("ja/stopwords.txt"),
            "japaneseKatakanaStem",
            "lowercase",
        ),
    ),
    "ko": Chain(
        (),
        {"name": "korean", "decompoundMode": "discard"},
        parts("koreanPartOfSpeechStop", "koreanReadingForm", "lowercase"),
    ),
}
_APOSTROPHES = {"name": "patternReplace", "pattern": f"[{APOSTROPHES}]", "replacement": "'"}
_UKRAINIAN = {"name": "morfologik", "dictionary": "ua/net/nlp/ukrainian.dict"}
# Stempel guesses at every word, and makes 20ć of 2021.
_KEEP_NUMBERS = {"name": "keywordMarker", "pattern": r".*\d.*"}
_OF_EXTRAS = {
    "pl": Chain((), _STANDARD, parts("lowercase", _KEEP_NUMBERS, "stempelPolishStem")),
    "uk": Chain(
        (_APOSTROPHES,), _STANDARD, parts("lowercase", _stop("uk/stopwords.txt"), _UKRAINIAN)
    ),
    # Its list of stop words is of punctuation.
    "zh": Chain((), {"name": "hmmChinese"}, parts(_stop("cn/smart/stopwords.txt"), "porterStem")),
    UNKNOWN: Chain((), {"name": "icu"}, parts("icuNormalizer2")),
}


def dictionaries(with_extras: bool) -> dict[str, Chain]:
    """By the suffix of a language's fields."""
    return _BUILT_IN | _OF_EXTRAS if with_extras else _BUILT_IN


def describe_analyzers(with_extras: bool) -> str:
    if with_extras:
        return f"Analyzers: Solr's own for all languages, with its module {EXTRAS}."
    return (
        "Analyzers: Solr's own, and simpler ones for Polish, Ukrainian and Chinese "
        f"(Solr was started without its module {EXTRAS})."
    )
