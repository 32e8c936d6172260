"""What all commands print with. Results go to standard output, all else to standard error."""

import io
import json
import logging
import re
import sys
from typing import Any, TextIO

from indexer.common.settings import reworded

KNOWN_FLAGS: set[str] = set()
"""Of all commands. Other words in backquotes are left as they are."""

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Pipe(io.FileIO):
    """A reader that leaves early, as `head` does, neither stops a run nor changes its status."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


def _forgiving(stream: TextIO, errors: str) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors=errors)
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, errors, line_buffering=True)


def prepare_streams() -> None:
    """Makes printing safe in a locale that lacks a script, and into a pipe that was closed."""
    sys.stdout = _forgiving(sys.stdout, "replace")
    sys.stderr = _forgiving(sys.stderr, "backslashreplace")


def printable(text: str) -> str:
    """Crawled text and file names may hold escape sequences, which a terminal would obey."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def flag_of(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def with_flag_names(message: str) -> str:
    """The library's messages name settings as Python does."""
    return reworded(message, lambda name: flag_of(name) if flag_of(name) in KNOWN_FLAGS else None)


def show_notice(message: str) -> None:
    print(printable(with_flag_names(message)), file=sys.stderr, flush=True)


def show_error(message: str) -> None:
    show_notice(f"Error: {message}")


def show_json(result: object) -> None:
    if isinstance(result, dict) and "errors" in result:
        result = result | {"errors": list(map(with_flag_names, result["errors"]))}
    print(json.dumps(result))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        show_notice(label + self.format(record))


def show_notices() -> None:
    """Print what the library logs, which is written for users."""
    logger = logging.getLogger("indexer")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Notices()]
    logger.propagate = False


def show_details(wanted: bool) -> None:
    if wanted:
        logging.getLogger("indexer").setLevel(logging.DEBUG)
