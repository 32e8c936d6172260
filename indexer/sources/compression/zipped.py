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


def members_of(package: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The order in which they are stored spares a download going back and forth."""
    files = (member for member in package.infolist() if not member.is_dir())
    return sorted(files, key=lambda member: member.header_offset)


def is_verbatim(member: zipfile.ZipInfo) -> bool:
    return member.compress_type == zipfile.ZIP_STORED and not member.flag_bits & 1


def open_member(file: BinaryIO, package: zipfile.ZipFile, member: zipfile.ZipInfo) -> BinaryIO:
    if member.header_offset < 0:
        raise zipfile.BadZipFile("it lies before the start of the file")
    if not is_verbatim(member):
        return cast(BinaryIO, package.open(member))
    # zipfile seeks by reading, and gives up on all of a member for one bad byte.
    file.seek(member.header_offset)
    name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    return file_slice(file, file.tell() + name_size + extra_size, member.file_size)
