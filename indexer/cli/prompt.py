"""Asks for one query after another."""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from indexer.cli.output.console import show_error, show_notice
from indexer.common.errors import QueryError

_PROMPT = "search> "


def prompt(answer: Callable[[str], None]) -> None:
    """Until an empty line or the end of the input. A query that is refused costs only itself."""
    if sys.stdin.isatty():
        with suppress(ImportError):
            import_module("readline")  # Gives `input` its history and line editing.
        show_notice("Type a query, or an empty line to leave.")
    while query := _read().strip():
        try:
            answer(query)
        except QueryError as error:
            show_error(str(error))


def _read() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.buffer.readline().decode(sys.stdin.encoding, "replace")
    try:
        if sys.stdout.isatty():
            return input(_PROMPT)
        # The hits go to a file or a pipe, where a prompt does not belong.
        print(_PROMPT, end="", file=sys.stderr, flush=True)
        return input()
    except EOFError:
        show_notice("")
        return ""
