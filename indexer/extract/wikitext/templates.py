"""Replaces each template by the words that it adds to a sentence, or by nothing."""

import re
from collections.abc import Callable
from functools import lru_cache

from indexer.extract.wikitext.marks import NOTHING, PIPE, as_argument, escape
from indexer.extract.wikitext.nesting import replace_nested
from indexer.extract.wikitext.wordings import Arguments, Wording, guess, wording_of

_PARAMETER = re.compile(r"\{\{\{(?!\{)[^{}|]*+\|?([^{}]*+)\}\}\}")
_PARAMETER_LEVELS = 4
_IN_A_SENTENCE = re.compile(r"(?:[^\s*#:;|!=.>}]|[\w)][:;]) $|[(（“]$|\s\"$")
_NAME_AND_SETTINGS = re.compile(r"[^|\n]{0,80}(?:\||\n(?=\s*+\|))")
_SETTING_NAME = re.compile(r"(?:^|\|)[\w -]{1,40}+=")
_LONGEST_NAME = 255


def expand_templates(text: str, title: str, resolve_links: Callable[[str], str]) -> str:
    def render(inside: str, before: str, _: str) -> str:
        if "\n==" in inside:  # Stray brackets of two sections have met.
            return _unclosed(inside)
        if "[[" in inside:
            inside = resolve_links(inside)
        written, _, arguments = inside.partition("|")
        name, first, wording = _understood(written[:_LONGEST_NAME])
        if first is not None:
            arguments = inside.partition(":")[2]
        if wording is guess:
            if name in ("pagename", "fullpagename", "basepagename"):
                return escape(title)
            if "\n" in inside or not _IN_A_SENTENCE.search(before[-3:]):
                wording = None
        words = wording(Arguments(name, arguments)) if wording else ""
        if "=" in words and "\n" not in words:
            words = as_argument(words)
        if before.endswith("'") and words[:1] in "'":
            return NOTHING + words + NOTHING
        return words

    for _ in range(_PARAMETER_LEVELS):
        if "{{{" in text:
            text = _PARAMETER.sub(r"\1", text)
    return replace_nested(text, "{{", "}}", render, _unclosed).replace(PIPE, "|")


@lru_cache(4096)
def _understood(written: str) -> tuple[str, str | None, Wording | None]:
    """The name, a parser function's first argument, and the wording."""
    name = " ".join(written.replace("_", " ").lower().split())
    for prefix in ("safesubst:", "subst:", "template:"):
        name = name.removeprefix(prefix)
    function, colon, first = name.partition(":")
    if colon:
        return function, first, wording_of(function + colon)
    return name, None, wording_of(name)


def _unclosed(rest: str) -> str:
    start = _NAME_AND_SETTINGS.match(rest)
    return _SETTING_NAME.sub(" ", rest[start.end() :]) if start else rest
