"""Crawled bytes: exactly into a file or a pipe, and only as harmless text onto a terminal."""

import sys
from pathlib import Path
from typing import BinaryIO

from indexer.cli.output.console import printable
from indexer.common.errors import SetupError
from indexer.common.settings import OnePath
from indexer.common.storage import publishing, user_path

_MOST_UNPRINTABLE = 0.02


def write_content(content: bytes, output: OnePath | None, *, is_text: bool) -> None:
    """Without an output, or with -, it goes to standard output."""
    if output is None or Path(output) == Path("-"):
        _send(content, sys.stdout.buffer, is_text)
        return
    path = user_path(output)
    try:
        if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
            with path.open("wb") as file:
                _send(content, file, is_text)
        else:
            with publishing(path.resolve()) as file:
                file.write(content)
    except OSError as error:
        raise SetupError(
            f"Cannot write {path}: {error.strerror}. Choose another --output."
        ) from None


def _send(content: bytes, stream: BinaryIO, is_text: bool) -> None:
    if stream.isatty():
        text = printable(content.decode(errors="replace").replace("\r\n", "\n"))
        is_binary = b"\0" in content or text.count("\ufffd") > _MOST_UNPRINTABLE * len(text)
        if is_binary and not is_text:
            raise SetupError(
                "These bytes are no text that a terminal can show. Give --output FILE, or a pipe."
            )
        content = f"{text.removesuffix(chr(10))}\n".encode(sys.stdout.encoding, "replace")
    stream.write(content)
    stream.flush()
