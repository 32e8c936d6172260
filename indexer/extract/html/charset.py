"""A page's bytes as UTF-8."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from functools import lru_cache

from w3lib.encoding import (
    html_body_declared_encoding,
    http_content_type_encoding,
    read_bom,
    to_unicode,
)

from indexer.document.capture import Capture

_UTF_8 = "utf-8"
_REPLACED = "\ufffd"
# Servers send these two without knowing the page, which may then know better.
_SERVER_DEFAULTS = (_UTF_8, "cp1252")
# What browsers map labels to when they refuse to decode.
_NO_CHARSETS = (None, "replacement", "x-user-defined")
# Those among which browsers guess.
_UNDECLARED = (
    *(_UTF_8, "gb18030", "big5hkscs", "euc_jp", "cp932", "iso2022_jp", "cp949", "cp874", "cp866"),
    *("koi8-r", "koi8-u", *(f"cp125{n}" for n in range(9)), *(f"iso8859-{n}" for n in "25678")),
)
# Old pages often have a stray copyright sign or dash, which hides no word.
_MOST_REPLACED_SHARE = 0.001
# Text in another charset is seldom even half valid as UTF-8.
_MOST_STRAY_SHARE = 0.2
_DECLARATION = re.compile(rb"charset|encoding", re.IGNORECASE)
_HEAD_BYTES = 2**13


_charset_in_header = lru_cache(256)(http_content_type_encoding)


def decode(capture: Capture) -> tuple[bytes, str]:
    """The body as UTF-8, in which a flawed sequence stands for U+FFFD, and its own charset."""
    body = capture.body
    has_header = _charset_in_header(capture.content_type) not in _NO_CHARSETS
    charset = _choose(body, _declared(capture), has_header)
    # Most pages are in the parser's own encoding already.
    markup = body if charset in (_UTF_8, "ascii") else to_unicode(body, charset).encode()
    return markup.removeprefix(BOM_UTF8).removeprefix(BOM_UTF8), charset


def _declared(capture: Capture) -> list[str]:
    """The charsets that the page may be in by its labels, the browsers' choice first."""
    if marked := read_bom(capture.body)[0]:
        return [marked]
    labels = [_charset_in_header(capture.content_type)]
    if labels[0] in _NO_CHARSETS or labels[0] in _SERVER_DEFAULTS:
        labels.append(html_body_declared_encoding(capture.body))
    known = [label for label in labels if label and label not in _NO_CHARSETS]
    return list(dict.fromkeys([*known, _UTF_8])) if known else []


def _choose(body: bytes, declared: list[str], has_header: bool) -> str:
    candidates = declared or _UNDECLARED
    if len(candidates) == 1:
        return candidates[0]
    # Loaded here, since many crawls never leave a choice.
    import chardet

    if has_header:  # It would believe the page's own label, whatever the header and the bytes say.
        body = _DECLARATION.sub(b"", body[:_HEAD_BYTES]) + body[_HEAD_BYTES:]
    found = chardet.detect(
        body,
        max_bytes=len(body) + 1,
        include_encodings=["ascii", *candidates],
        no_match_encoding=None,
    )
    return (found["encoding"] or candidates[0]).lower()


def is_garbled(body: bytes, charset: str, texts: Sequence[str]) -> bool:
    """Whether texts that are taken from the decoded body have suffered in decoding."""
    replaced = sum(text.count(_REPLACED) for text in texts if _REPLACED in text)
    if replaced > max(1, _MOST_REPLACED_SHARE * sum(map(len, texts))):
        # A page may hold replacement characters of its own.
        return to_unicode(body, charset).count(_REPLACED) > body.count(_REPLACED.encode())
    if charset in (_UTF_8, "ascii"):
        return False
    # UTF-8 with a stray byte passes for a charset in which every byte is valid.
    stray = len(body) - len(body.decode(_UTF_8, "ignore").encode())
    return 0 < stray < _MOST_STRAY_SHARE * (len(body) - len(body.decode("ascii", "ignore")))
