"""Text from markup that the parser has not read."""

import re
from html import unescape
from html.entities import html5

_REFERENCE = re.compile(r"&(?:#[0-9]{1,9}(?![0-9]);?|#[xX][0-9a-fA-F]{1,8};?|([a-zA-Z0-9]+[;=]?))")


def attribute_text(value: bytes) -> str:
    return unescaped(value.decode("utf-8", "replace").replace("\0", "\ufffd"))


def unescaped(text: str) -> str:
    """By the rules for attributes, under which an address keeps its `&copy=1`."""
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    return html5.get(reference[1], reference[0]) if reference[1] else unescape(reference[0])
