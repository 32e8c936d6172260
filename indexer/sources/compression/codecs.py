"""The compression formats of archives and bodies, behind one interface."""

import bz2
import lzma
import sys
from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple, Protocol

from isal import igzip_lib
from lz4.frame import LZ4FrameDecompressor

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

DECODING_ERRORS: tuple[type[Exception], ...] = (
    igzip_lib.IsalError,  # type: ignore[assignment]
    zstd.ZstdError,
    lzma.LZMAError,
    OSError,  # bzip2
    RuntimeError,  # LZ4
)


class Decoder(Protocol):
    """Decodes one member: a gzip member, or a frame of the other formats."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class Codec(NamedTuple):
    name: str
    magic: bytes
    decoder: Callable[[], Decoder]


def _inflater(flag: int) -> Callable[[], Decoder]:
    return lambda: igzip_lib.IgzipDecompressor(flag)


GZIP = Codec("gzip", b"\x1f\x8b\x08", _inflater(igzip_lib.DECOMP_GZIP))
ZLIB = Codec("zlib", b"", _inflater(igzip_lib.DECOMP_ZLIB))
DEFLATE = Codec("deflate", b"", _inflater(igzip_lib.DECOMP_DEFLATE))
BZIP2 = Codec("bzip2", b"BZh", bz2.BZ2Decompressor)
LZ4 = Codec("LZ4", b"\x04\x22\x4d\x18", LZ4FrameDecompressor)
XZ = Codec("xz", b"\xfd7zXZ\x00", lzma.LZMADecompressor)
ZSTD = Codec("zstd", b"\x28\xb5\x2f\xfd", lambda: zstd.ZstdDecompressor(options=_LONG_WINDOWS))

# What `zstd --long=31` writes.
_LONG_WINDOWS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_SKIPPABLE_FRAME = b"\x2a\x4d\x18"
_DICTIONARY_FRAME = b"\x5d" + _SKIPPABLE_FRAME
_MAX_DICTIONARY_BYTES = 32 * 2**20

ARCHIVE_CODECS = (GZIP, ZSTD, LZ4, BZIP2, XZ)


def codec_at_start(file: BinaryIO) -> Codec | None:
    file.seek(0)
    start = file.read(8)
    if start.startswith(_DICTIONARY_FRAME):
        size = min(int.from_bytes(start[4:], "little"), _MAX_DICTIONARY_BYTES)
        return _with_dictionary(file.read(size))
    if start[1:4] == _SKIPPABLE_FRAME:  # pzstd begins so.
        return ZSTD
    return next((codec for codec in ARCHIVE_CODECS if start.startswith(codec.magic)), None)


def _with_dictionary(stored: bytes) -> Codec:
    try:
        if stored.startswith(ZSTD.magic):
            stored = ZSTD.decoder().decompress(stored, _MAX_DICTIONARY_BYTES)
        dictionary = zstd.ZstdDict(stored, is_raw=True)
        decoder = partial(zstd.ZstdDecompressor, dictionary, _LONG_WINDOWS)
        decoder()
    except (zstd.ZstdError, ValueError):  # The frames that need it will be reported as damaged.
        return ZSTD
    return Codec("zstd with a dictionary", ZSTD.magic, decoder)
