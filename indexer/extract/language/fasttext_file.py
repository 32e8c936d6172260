"""Tells a whole fastText classifier from anything else.

fastText's own loader checks little: on a cut-off file it hangs, crashes or loads nonsense.
"""

import struct

_MAGIC = 793712314
_SUPERVISED = 3
_CENTROIDS = 256
_FLOAT_BYTES = 4


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def read(self, layout: str) -> tuple[int, ...]:
        values = struct.unpack_from(f"<{layout}", self.data, self.position)
        self.position += struct.calcsize(f"<{layout}")
        return values


def is_whole_classifier(data: bytes) -> bool:
    """Whether the sizes that the file states add up to its length."""
    cursor = _Cursor(data)
    try:
        magic, kind = cursor.read("i32xi24x")
        if (magic, kind) != (_MAGIC, _SUPERVISED):
            return False
        _pass_dictionary(cursor)
        (quantized,) = cursor.read("?")
        _pass_matrix(cursor, bool(quantized))
        (output_quantized,) = cursor.read("?")
        _pass_matrix(cursor, bool(quantized and output_quantized))
    except (struct.error, ValueError, OverflowError):
        return False
    return cursor.position == len(data)


def _pass_dictionary(cursor: _Cursor) -> None:
    entries, pruned = cursor.read("I16xq")
    for _ in range(entries):
        # A word, its terminator, a 64-bit count and a type.
        cursor.position = cursor.data.index(0, cursor.position) + 10
    cursor.position += 8 * max(pruned, 0)


def _pass_matrix(cursor: _Cursor, quantized: bool) -> None:
    if not quantized:
        rows, columns = cursor.read("QQ")
        cursor.position += rows * columns * _FLOAT_BYTES
        return
    has_norms, rows, code_bytes = cursor.read("?Q8xI")
    for size in (code_bytes, rows) if has_norms else (code_bytes,):
        cursor.position += size
        (dimensions,) = cursor.read("I12x")
        cursor.position += dimensions * _CENTROIDS * _FLOAT_BYTES
