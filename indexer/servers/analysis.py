"""How the text of each language becomes terms, on every server, as chains of Lucene's own parts.

A part is written as Solr names it. docs/reference/template.md explains the design.
"""

from collections.abc import Mapping
from typing import NamedTuple

from indexer.document.languages import UNKNOWN

Part = Mapping[str, str]

WRITTEN_FORMS = "written_forms"
"""A field with a page's short words as they are written, apart from case. It serves ranking."""
DICTIONARY = "dictionary"
"""A second field for a text, whose words and their base forms come from a dictionary."""
DICTIONARY_LANGUAGES = ("ja", "ko", "pl", "uk", "zh", UNKNOWN)
UNSPACED_LANGUAGES = ("ja", "th", "zh")
"""They have no written forms, as only a dictionary knows where their words end."""
WHOLE_PAGE = "full_body"
"""The one text that feeds neither, as it is the longest and repeats the others."""

ARTICLES = {
    "ca": "d l m n s t",
    "ga": "b d m",
    "it": "agl all c coll d dagl dall degl dell l m negl nell s sugl sull t un v",
}
"""What an apostrophe joins to the next word. Lucene has those of French built in."""


class Chain(NamedTuple):
    char_filters: tuple[Part, ...]
    tokenizer: Part
    filters: tuple[Part, ...]


def parts(*named: str | Part) -> tuple[Part, ...]:
    return tuple({"name": part} if isinstance(part, str) else part for part in named)


def _replacing(label: str, pattern: str, replacement: str = "") -> Part:
    """The label names it on servers that want a name."""
    part = {"name": "patternReplace", "pattern": pattern, "replacement": replacement}
    return part | {"label": label}


_SPELLING = {"name": "mapping"}
"""Applies `RESPELLINGS`."""
_STANDARD = {"name": "standard"}
_ALSO_PLAIN = {"name": "asciiFolding", "preserveOriginal": "true"}
_GRAMS = {"name": "cjkBigram", "outputUnigrams": "true"}


# Words that differ only by an accent are nearly all short, and long ones would double the cost.
FOR_WRITTEN_FORMS = Chain(
    (), _STANDARD, parts({"name": "length", "min": "1", "max": "8"}, "lowercase")
)


class Language(NamedTuple):
    stop_words: str | None
    """Lucene's name for the language, if it has a list."""
    stemming: tuple[Part, ...] = ()
    filters: tuple[Part, ...] = parts("lowercase")
    char_filters: tuple[Part, ...] = ()
    tokenizer: Part = _STANDARD
    plain_words: bool = True
    """Whether the stem of a word without its accents is indexed too."""
    plain_stems: bool = False
    """Whether a word's stem is. The two differ where endings have accents."""

    def for_text(self) -> Chain:
        """Stop words are indexed, so that phrases are exact."""
        return self._chain(
            *self.filters,
            *[_ALSO_PLAIN] * self.plain_words,
            *self.stemming,
            *[_ALSO_PLAIN] * self.plain_stems,
            *parts("removeDuplicates") * (self.plain_words and self.plain_stems),
        )

    def for_phrases(self) -> Chain:
        """Accents stay, so that a search can tell the typed form from others."""
        return self._chain(*self.filters, *self.stemming)

    def for_words(self) -> Chain:
        """A query's loose words lose their stop words, and characters that a bigram covers."""
        filters = parts(*("cjkBigram" if one == _GRAMS else one for one in self.filters))
        stop = [{"name": "stop", "language": self.stop_words}] if self.stop_words else []
        return self._chain(*filters, *stop, *self.stemming)

    def _chain(self, *filters: Part) -> Chain:
        return Chain((*self.char_filters, _SPELLING), self.tokenizer, filters)


def _stemmed(
    stop_words: str | None, *stemming: str | Part, before: tuple[str | Part, ...] = ("lowercase",)
) -> Language:
    """By default with the language's Snowball stemmer."""
    stemmers = parts(*stemming or (_snowball(str(stop_words).title()),))
    return Language(stop_words, stemmers, parts(*before))


def _latin(
    stop_words: str | None, *stemming: str | Part, before: tuple[str | Part, ...] = ("lowercase",)
) -> Language:
    return _stemmed(stop_words, *stemming, before=before)._replace(plain_stems=True)


def _snowball(language: str) -> Part:
    return {"name": "snowballPorter", "language": language}


def _elision(lang: str) -> Part:
    return {"name": "elision", "articles": lang}


def _endings(language: str, pattern: str, shortest_stem: int = 3, hint: str = "") -> Part:
    """For a language whose stemmer not every server has."""
    return _replacing(f"{language}_endings", rf"{hint}(?<=\p{{L}}{{{shortest_stem}}}){pattern}$")


_DIGITS = ("lowercase", "decimalDigit")
_INDIC = (*_DIGITS, "indicNormalization")
_BIGRAMS = Language(None, filters=parts("cjkWidth", *_DIGITS, _GRAMS))
# As in Debian은, where a particle follows a foreign word.
_HANGUL_ENDS = _replacing(
    "hangul_ends", r"(?<=[A-Za-z\d])\p{IsHangul}|(?<=\p{IsHangul})[A-Za-z\d]", " $0"
)
# The Thai tokenizer drops emoji too.
_SIGNS_AS_LETTERS = (
    _replacing("pluses", r"\+\+", " \u1429 "),
    _replacing("sharp", "#(?<=[CcFf]#)", " \u01c2 "),
)
_COMMAS_BELOW = (_replacing("s_comma", "ş", "ș"), _replacing("t_comma", "ţ", "ț"))
_PERSIAN_ENDINGS = (
    r"(?:\u0627[\u062a\u0646]|\u062a\u0631(?:\u064a\u0646)?|\u064a\u064a?|\u0647?\u0627)"
)
_POLISH_ENDINGS = "(?:i?(?:ami|ach|ego|emu|ej|em|om|[óo]w|owi|owie|[aąeęou])|[iy](?:ch|mi|m)?){1,2}"
# True wherever an ending begins. It rules most places in a word out at little cost.
_POLISH_HINT = "(?=[aeiouyó-ę][aceghijmouwyó-ę]*+$)"
_UKRAINIAN_ENDINGS = (
    "(?:[аяиі]ми|[аяиі][хм]|ь?о(?:го|му)|[оеє](?:ві|м|ю)|[ії]в|[иіе]й|[аеєиіїйоуьюя]){1,2}"
)

LANGUAGES = {
    "ar": _stemmed("arabic", "arabicNormalization", "arabicStem", before=_DIGITS),
    "bg": _stemmed("bulgarian", "bulgarianStem"),
    "bn": _stemmed("bengali", "bengaliStem", before=(*_INDIC, "bengaliNormalization")),
    "ca": _latin("catalan", before=("lowercase", _elision("ca"))),
    "ckb": _stemmed("sorani", "soraniStem", before=("soraniNormalization", *_DIGITS))._replace(
        # The non-joiner, which other languages ignore, makes a vowel of this letter.
        char_filters=(_replacing("sorani_vowel", r"\u0647\u200c", "\u06d5"),)
    ),
    "cs": _latin("czech", "czechStem"),
    "da": _latin("danish"),
    # Its stemmer begins by dropping accents.
    "de": _latin("german", "germanNormalization", "germanLightStem")._replace(plain_words=False),
    "el": _stemmed("greek", "greekStem", before=("greekLowercase",)),
    "en": _stemmed("english", "porterStem", before=("englishPossessive", "lowercase")),
    "es": _latin("spanish", "spanishLightStem"),
    "et": _latin("estonian"),
    "eu": _latin("basque"),
    "fa": _stemmed(
        "persian",
        _endings("persian", _PERSIAN_ENDINGS, 2),
        before=(*_DIGITS, "arabicNormalization", "persianNormalization"),
    )._replace(char_filters=(_replacing("half_spaces", r"\u200c", " "),)),
    "fi": _latin("finnish"),
    "fr": _latin("french", "frenchLightStem", before=("lowercase", "elision")),
    "ga": _latin("irish", before=(_elision("ga"), "irishLowercase")),
    "gl": _latin("galician", "galicianStem"),
    "hi": _stemmed("hindi", "hindiStem", before=(*_INDIC, "hindiNormalization")),
    "hu": _latin("hungarian"),
    "hy": _stemmed("armenian"),
    "id": _stemmed("indonesian", "indonesianStem"),
    "it": _latin("italian", "italianLightStem", before=("lowercase", _elision("it"))),
    "ja": _BIGRAMS,
    "ko": _BIGRAMS._replace(char_filters=(_HANGUL_ENDS,)),
    "lt": _latin("lithuanian"),
    "lv": _latin("latvian", "latvianStem"),
    "nl": _latin("dutch"),
    "no": _latin("norwegian"),
    "pl": _latin(None, _endings("polish", _POLISH_ENDINGS, hint=_POLISH_HINT)),
    "pt": _latin("portuguese", "portugueseLightStem"),
    "ro": _latin("romanian", before=("lowercase", *_COMMAS_BELOW)),
    "ru": _stemmed("russian"),
    "sr": _latin(None, _snowball("Serbian"), "serbianNormalization"),
    "sv": _latin("swedish"),
    "th": Language(
        "thai", filters=parts(*_DIGITS), char_filters=_SIGNS_AS_LETTERS, tokenizer={"name": "thai"}
    ),
    "tr": _latin("turkish", before=("apostrophe", "turkishLowercase")),
    "uk": _stemmed(None, _endings("ukrainian", _UKRAINIAN_ENDINGS)),
    "zh": _BIGRAMS,
    UNKNOWN: _BIGRAMS,
}
"""By the suffix of a language's fields."""
