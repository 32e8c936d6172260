"""The members of a zip file, such as a WACZ."""

import struct
import zipfile
import zlib
from typing import BinaryIO, cast

from indexer.common.streams import file_slice

ZIP_MAGIC = b"PK\x03\x04"
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, struct.error)

_LOCAL_HEADER = struct.Struct("<26xHH")


def open_zip(file: BinaryIO) -> zipfile.ZipFile | None:
    try:
        return zipfile.ZipFile(file)
    except ZIP_ERRORS:
        return None


def open_member(file: BinaryIO, package: zipfile.ZipFile, member: zipfile.ZipInfo) -> BinaryIO:
    if member.header_offset < 0:
        raise zipfile.BadZipFile("it lies before the start of the file")
    if member.compress_type != zipfile.ZIP_STORED or member.flag_bits & 1:
        return cast(BinaryIO, package.open(member))
    # zipfile seeks by reading, and gives up on all of a member for one bad byte.
    file.seek(member.header_offset)
    name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    return file_slice(file, file.tell() + name_size + extra_size, member.file_size)
