"""What anydoc does not read in RTF: the document's own description, and tracked deletions."""

import re
from collections.abc import Iterator

_NAMES = {
    b"title": "title",
    b"subject": "subject",
    b"doccomm": "description",
    b"keywords": "keywords",
    b"author": "authors",
}
_TEXT = rb"(?:[^\\{}]|\\.)"
_STATED = re.compile(
    rb"\{\\(%b)(?![a-z]) ?((?:%b|\{%b{0,200}\}){0,5000})\}" % (b"|".join(_NAMES), _TEXT, _TEXT),
    re.DOTALL,
)
_CHARSET = re.compile(rb"\\(?:ansicpg\d{1,5}|mac|pca?)\b")
_CREATED = re.compile(rb"\{\\creatim\s*((?:\\[a-z]{2,3}\d{1,4}\s*){3,6})\}")
_INFO_BYTES = 50_000
# The first branch keeps an escaped backslash from beginning a control word.
_MARKS = re.compile(rb"\\(?:\\|(deleted|striked?)(?![a-zA-Z]))")
_IN_PLACE = {b"deleted": rb"\strike", b"strike": rb"\outl", b"striked": rb"\outl"}


def with_deletions_struck(body: bytes) -> bytes:
    """And nothing else struck. anydoc follows that style through groups and resets."""
    return _MARKS.sub(lambda mark: _IN_PLACE.get(mark[1], mark[0]), body)


def stated_texts(body: bytes) -> Iterator[tuple[str, bytes]]:
    """Each as a document of its own. Where a name comes twice, the second is in Unicode."""
    head = rb"{\rtf1\ansi" + b"".join(_CHARSET.findall(body, 0, 200))
    for name, text in _STATED.findall(_info(body)):
        yield _NAMES[name], b"%b %b}" % (head, text)


def created(body: bytes) -> list[str]:
    if not (found := _CREATED.search(_info(body))):
        return []
    parts = {name: int(value) for name, value in re.findall(rb"([a-z]+)(\d+)", found[1])}
    numbers = (parts.get(name, 0) for name in (b"yr", b"mo", b"dy", b"hr", b"min", b"sec"))
    return ["{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*numbers)]


def _info(body: bytes) -> bytes:
    start = body.find(rb"{\info")
    return body[start : start + _INFO_BYTES] if start >= 0 else b""
