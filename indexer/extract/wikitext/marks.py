"""What one pass leaves in the text for a later one."""

import html
import re
from html.entities import html5

BREAK = "\x01"
"""Ends a block, but not a table's row."""
CAPTION_START = "\x02"
CAPTION_END = "\x03"
PIPE = "\x04"
"""A pipe that does not part a template's arguments."""
HEADING = "\x05"
NOTHING = "&#0;"
"""Keeps its neighbours from being read as one piece of markup."""

_MARKS = BREAK + CAPTION_START + CAPTION_END + PIPE + HEADING
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});")
_ENTITY_OR_MARKUP = re.compile(_ENTITY.pattern + r"|[][{}<>|=*#:;!'_()-]")
_INVISIBLE = frozenset("\xad\u200b\u200e\u200f\u2060\ufeff")


def without_marks(source: str) -> str:
    for character in _MARKS + "\r":
        source = source.replace(character, "")
    return source


def escape(text: str) -> str:
    """Text that no pass takes for markup, until `decode`."""
    return _ENTITY_OR_MARKUP.sub(_escaped, text)


def as_argument(text: str) -> str:
    """The same text, which a template around it takes for one argument without a name."""
    text = text.replace("|", "&#124;").replace("\n", " ")
    return text if "<" in text else text.replace("=", "&#61;")


def decode(text: str) -> str:
    return _ENTITY.sub(_decoded, text) if "&" in text else text


def _escaped(found: re.Match[str]) -> str:
    return found[0] if len(found[0]) > 1 else f"&#{ord(found[0])};"


def _decoded(entity: re.Match[str]) -> str:
    if entity[0] == NOTHING:
        return ""
    written = entity[0]
    # html.unescape would find "&not" in "&notes;".
    character = html.unescape(written) if written[1] == "#" else html5.get(written[1:], written)
    return " " if character.isspace() else "" if character in _INVISIBLE else character
