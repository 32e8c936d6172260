"""Replaces links by what a reader sees of them, and keeps where they lead."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from indexer.extract.wikitext.inline import plain
from indexer.extract.wikitext.marks import (
    CAPTION_END,
    CAPTION_START,
    NOTHING,
    PIPE,
    as_argument,
    decode,
)
from indexer.extract.wikitext.nesting import replace_nested
from indexer.extract.wikitext.targets import Kind, kind_of

# Letters that join the link before them. Scripts written without spaces have none.
_TRAIL = (
    "[a-zß-öø-\u02af\u0390\u03ac-\u03ce\u0430-\u04ff\u0561-\u0586\u05d0-\u05ea\u0621-\u0652"
    "\u0671-\u06d3\u0900-\u0963\u0970-\u0d7f\u10d0-\u10fa\u1e00-\u1fff]*+"
)
_PLAIN_LINK = re.compile(rf"\[\[([^][|{{}}<>\n]++)(?:\|([^][{{}}]*+))?\]\]({_TRAIL})")
_LEADING_TRAIL = re.compile(_TRAIL)
_NOT_IN_TITLES = re.compile(r"[][{}<>\n]")
_UNUSUAL = re.compile(r"[:#&%=<\n]|''")
_ADDRESS = re.compile(r"(?:https?:|ftp:)?//")
_LINE_MARKUP = "*#:;!-"
# A name with a value, or a size, in any language.
_SETTING = re.compile(r"[^\W\d]++ ?=|(?:[0-9]*+[x×])?[0-9]++(?: px|[^\W\d]{1,8})$|upright\b")
_LONGEST_OPTION = 8
_UNCLOSED_PICTURE = re.compile(r"[^\n|]{1,255}\.\w{3,4} *\|(?:[^\n| ]*+\|)*+|[^\n|]{1,255}\|")


class Links:
    def __init__(self, namespaces: Mapping[str, int]) -> None:
        self._namespaces = namespaces
        self.found: list[tuple[str, str]] = []
        self.categories: dict[str, None] = {}

    def resolve_plain(self, text: str) -> str:
        """The links that hold neither brackets nor templates."""
        return _PLAIN_LINK.sub(self._plain_link, text)

    def resolve_all(self, text: str) -> str:
        return replace_nested(text, "[[", "]]", self._any_link, _unclosed)

    def _plain_link(self, link: re.Match[str]) -> str:
        target, label, trail = link.groups()
        if _UNUSUAL.search(link[0]) or (label and "|" in label):
            return link[0] if "\n" in link[0] else self._shown(target, label or "", trail)
        shown = (label or target) + trail
        if title := target.strip():
            self.found.append((title, shown.strip()))
        return NOTHING + shown if shown[0] in _LINE_MARKUP else shown

    def _any_link(self, inside: str, _before: str, after: str) -> str:
        if "\n==" in inside:  # Stray brackets of two sections have met.
            return _unclosed(inside)
        target, _, label = inside.replace(PIPE, "|").partition("|")
        if _NOT_IN_TITLES.search(target.strip()):
            return inside
        trail = found[0] if (found := _LEADING_TRAIL.match(after)) else ""
        return self._shown(target, label, trail).removesuffix(trail)

    def _shown(self, target: str, label: str, trail: str) -> str:
        target = target.strip()
        if _ADDRESS.match(target):
            return f"[{target} {label}]{trail}"
        inline, target = target.startswith(":"), target.lstrip(": ")
        kind = kind_of(target, self._namespaces) if ":" in target else Kind.PAGE
        if kind is Kind.LANGUAGE and not (inline or label):
            return trail
        if kind is Kind.PICTURE and not inline:
            return _caption(label) + trail
        if kind is Kind.CATEGORY and not inline:
            if name := " ".join(_title(target.partition(":")[2]).replace("_", " ").split()):
                self.categories[name] = None
            return trail
        elsewhere = kind in (Kind.LANGUAGE, Kind.ELSEWHERE)
        shown = (label or (target.partition(":")[2] if elsewhere else target)) + trail
        if not elsewhere and (title := _title(target)):
            self.found.append((title, plain(shown)))
        shown = as_argument(shown)
        return NOTHING + shown if shown[:1] in _LINE_MARKUP else shown


def _title(target: str) -> str:
    return decode(unquote(target)).partition("#")[0].strip()


def _caption(arguments: str) -> str:
    for argument in reversed(arguments.split("|")):
        if (caption := argument.strip()) and not _is_option(caption):
            # A picture in a caption has none of its own.
            caption = caption.replace(CAPTION_START, " ").replace(CAPTION_END, " ")
            return CAPTION_START + as_argument(caption) + CAPTION_END
    return ""


def _is_option(argument: str) -> bool:
    """Each language has its own words for "thumb" and "left", so they are told by their shape."""
    if _SETTING.match(argument):
        return True
    if argument.islower():
        return argument.count(" ") < 2 and argument[0].isalpha()
    uncased = argument.upper() == argument.lower()
    return uncased and " " not in argument and len(argument) <= _LONGEST_OPTION


def _unclosed(rest: str) -> str:
    start = _UNCLOSED_PICTURE.match(rest)
    return rest[start.end() :] if start else rest
