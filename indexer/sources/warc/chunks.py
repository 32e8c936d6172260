"""Undoes chunked transfer coding, also where the sizes are off or the header is missing."""

import re

_SIZE = rb"([0-9a-fA-F]{1,8})[ \t]*(?:;[^\r\n]{0,200})?\r?\n"
_FIRST_SIZE = re.compile(rb"(?:\r?\n)?" + _SIZE)
_NEXT_SIZE = re.compile(rb"\r?\n" + _SIZE)
_LAST_CHUNK = re.compile(rb"\n0\r?\n(?:\r?\n)?\Z")
_MAX_SHORTFALL = 4096
_TELLING_BYTES = 1024


def dechunk(body: bytes, declared: bool) -> tuple[bytes, bool]:
    """Also tells whether the chunks break off. A body that only begins with a number stays."""
    line = _FIRST_SIZE.match(body)
    if not line:
        return body, False
    expected = declared or bool(_LAST_CHUNK.search(body[-8:]))
    chunks: list[bytes] = []
    while size := int(line[1], 16):
        end = line.end() + size
        following = _NEXT_SIZE.match(body, end)
        if not following and (expected or chunks):
            following = _nearest_size(body, line.end(), end)
        if not following:
            rest = body[line.end() :]
            telling = len(rest) > _TELLING_BYTES or rest.lstrip().startswith((b"<", b"\x1f"))
            cut_off = end >= len(body) - 4 and declared and telling
            if not (chunks or cut_off):
                return body, False
            return b"".join([*chunks, rest]), rest[size:].strip() != b"0"
        chunks.append(body[line.end() : following.start()])
        line = following
    return b"".join(chunks) if chunks or not body[line.end() :].strip() else body, False


def _nearest_size(body: bytes, start: int, end: int) -> re.Match[bytes] | None:
    """Sizes are off where a crawler has changed the body's charset or its line ends."""
    end = min(end, len(body))
    earlier = list(_NEXT_SIZE.finditer(body, max(start, end - _MAX_SHORTFALL), end + 16))[-1:]
    reach = end + abs(end - earlier[0].start()) + 16 if earlier else len(body)
    return _NEXT_SIZE.search(body, end, reach) or next(iter(earlier), None)
