"""From a label for each word to a document's entities."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple
from unicodedata import normalize

from indexer.enrich.models.words import Word

MIN_CONFIDENCE = 0.8
MAX_ENTITIES = 100
MAX_NAME_CHARACTERS = 100

_TYPES = {
    **dict.fromkeys(("PER", "PERS", "PERSON"), "PERSON"),
    **dict.fromkeys(("ORG", "ORGANISATION", "ORGANIZATION"), "ORGANIZATION"),
    **dict.fromkeys(("FAC", "GPE", "LOC", "LOCATION"), "LOCATION"),
}
_NO_NAMES = {"O", "CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}
# The marks of BIO, BIOES and BILOU.
_BEGINS, _ENDS, _MARKS = ("B", "S", "U"), ("E", "L", "S", "U"), ("B", "I", "E", "L", "S", "U")
# As in U.S., Yahoo!, C++ and C#.
_LAST_SIGNS = ".!+#)"


class Tagged(NamedTuple):
    word: Word
    label: str
    confidence: float


def entities_in(text: str, tagged: list[Tagged]) -> list[dict[str, str]]:
    """Distinct, commonest first, and otherwise in the order of the text."""
    found = Counter(
        (name, _TYPES.get(kind, "OTHER"))
        for kind, span in _spans(text, _with_double_names(text, tagged))
        if kind not in _NO_NAMES
        and fmean(each.confidence for each in span) >= MIN_CONFIDENCE
        and (name := _name(text, [each.word for each in span]))
    )
    return [{"text": name, "type": kind} for (name, kind), _ in found.most_common(MAX_ENTITIES)]


def _with_double_names(text: str, tagged: list[Tagged]) -> list[Tagged]:
    """Models learn Jean-Paul as one word, so their labels within it mean little."""
    tagged = list(tagged)
    for at in range(1, len(tagged) - 1):
        before, sign, after = tagged[at - 1 : at + 2]
        kind = _parts(before.label)[1]
        is_hyphen = text[before.word.end : after.word.start] == "-"
        if is_hyphen and _TYPES.get(kind) == "PERSON" and _parts(after.label)[1] == kind:
            tagged[at] = Tagged(sign.word, f"I-{kind}", before.confidence)
            tagged[at + 1] = Tagged(after.word, f"I-{kind}", before.confidence)
    return tagged


def _spans(text: str, tagged: list[Tagged]) -> Iterator[tuple[str, list[Tagged]]]:
    span: list[Tagged] = []
    last_mark = last_kind = ""
    for each in tagged:
        mark, kind = _parts(each.label)
        if (
            span
            and (
                kind != last_kind
                or mark in _BEGINS
                or last_mark in _ENDS
                # Headings and items of lists have no full stop to keep their names apart.
                or "\n" in text[span[-1].word.end : each.word.start]
            )
        ):
            yield last_kind, span
            span = []
        span.append(each)
        last_mark, last_kind = mark, kind
    if span:
        yield last_kind, span


def _parts(label: str) -> tuple[str, str]:
    mark, _, kind = label.upper().replace("_", "-", 1).partition("-")
    return (mark, kind) if kind and mark in _MARKS else ("", label.upper())


def _name(text: str, words: list[Word]) -> str:
    """Empty for what is no name."""
    while words and not text[words[0].start].isalnum():
        words = words[1:]
    while words and not (text[words[-1].start].isalnum() or text[words[-1].start] in _LAST_SIGNS):
        words = words[:-1]
    name = text[words[0].start : words[-1].end] if words else ""
    name = " ".join(normalize("NFC", name).replace("\N{SOFT HYPHEN}", "").split())
    return name if 1 < len(name) <= MAX_NAME_CHARACTERS and any(map(str.isalpha, name)) else ""
