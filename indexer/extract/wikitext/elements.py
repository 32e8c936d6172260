"""Comments, and the tags whose content is not running wikitext."""

import re
from collections.abc import Callable
from functools import cache
from html.entities import html5

from indexer.extract.wikitext.marks import BREAK, NOTHING, escape

_CODE = ("pre", "source", "syntaxhighlight")
_FORMULAS = ("math", "chem", "ce")
_HIDDEN = (
    *("includeonly", "score", "hiero", "graph", "mapframe", "maplink", "templatedata", "style"),
    *("script", "inputbox", "categorytree", "dynamicpagelist", "indicator", "charinsert"),
)


def _opening(*names: str, other: str = "") -> re.Pattern[str]:
    return re.compile(rf"<(?:{other}({'|'.join(names)})(?![^\s/>])[^<>]*+>)", re.IGNORECASE)


_LITERAL = _opening("nowiki", *_CODE, *_FORMULAS, *_HIDDEN, other="!--|")
_GALLERY = _opening("gallery")
_NOTE = _opening("ref", "references", "timeline", "imagemap")
_COMMENT_END = re.compile("-->")
_TEX_NAME = re.compile(r"\\([a-zA-Z]+)")
_TEX_SCRIPT = re.compile(r"([_^])\{([^{}]*+)\}")
_TEX = re.compile(r"[\\{}]")


def protect_literals(source: str) -> str:
    return _replace(source, _LITERAL, _literal)


def open_galleries(source: str) -> str:
    return _replace(source, _GALLERY, _pictures)


def drop_notes(source: str) -> str:
    return _replace(source, _NOTE, None)


def _replace(
    source: str, opening: re.Pattern[str], render: Callable[[str, str], str] | None
) -> str:
    """A tag that is never closed is dropped alone."""
    pieces, position = [], 0
    # Remembering where each kind next ends keeps a page of unclosed tags linear.
    ends: dict[str, re.Match[str] | None] = {}
    while tag := opening.search(source, position):
        start, inside = tag.span()
        pieces.append(source[position:start])
        position, name, content = inside, (tag[1] or "").casefold(), ""
        if source[inside - 2] != "/":
            end = ends.get(name)
            if name not in ends or (end and end.start() < inside):
                end = ends[name] = _ending(name).search(source, inside)
            if end and (not name or end[0][1] == "/"):
                content, position = source[inside : end.start()], end.end()
        if not name:
            # A comment on a line of its own does not end the paragraph.
            if source[start - 1 : start] == "\n" == source[position : position + 1]:
                position += 1
        elif render:
            pieces.append(render(name, content))
    pieces.append(source[position:])
    return "".join(pieces)


@cache
def _ending(name: str) -> re.Pattern[str]:
    if not name:
        return _COMMENT_END
    if name == "nowiki" or name in _CODE:
        return re.compile(rf"</{name}\s*+>", re.IGNORECASE)
    # These do not nest, so the start of another shows that one was left open.
    return re.compile(rf"<(?:/{name}\s*+>|{name}(?:\s[^<>]*+)?(?<!/)>)", re.IGNORECASE)


def _literal(name: str, content: str) -> str:
    if name == "nowiki":
        return escape(content) or NOTHING
    if name in _CODE:
        code = escape(" ".join(content.split()))
        return BREAK + code + BREAK if "\n" in content else code
    return _formula(content) if name in _FORMULAS else ""


def _formula(tex: str) -> str:
    """Only what reads well without being typeset. HTML has TeX's names for most symbols."""
    plain = _TEX_NAME.sub(lambda name: html5.get(f"{name[1]};", name[0]), tex)
    plain = _TEX_SCRIPT.sub(r"\1\2", plain.replace("\\,", " "))
    return "" if _TEX.search(plain) else escape(" ".join(plain.split()))


def _pictures(_: str, content: str) -> str:
    lines = (line.partition("|")[2] for line in content.split("\n"))
    return "".join(f"\n[[File:_|{rest} ]]" for rest in lines if rest) + "\n"
