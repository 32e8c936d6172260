"""The compression formats of archives and bodies, behind one interface."""

import sys
from collections.abc import Callable
from typing import NamedTuple, Protocol

from isal import igzip_lib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DECODING_ERRORS: tuple[type[Exception], ...] = (
    igzip_lib.IsalError,  # type: ignore[assignment]
    zstd.ZstdError,
)


class Decoder(Protocol):
    """Decodes one member: a gzip member or a zstd frame."""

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
ZSTD = Codec("zstd", b"\x28\xb5\x2f\xfd", zstd.ZstdDecompressor)
