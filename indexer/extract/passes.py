"""The passes over a whole page: compiled where that could be built, and in Python otherwise."""

import logging
from functools import cache

_why_not_compiled = ""
try:
    from indexer.extract.native._native import main_blocks, slim, trim, walk, without_spaces
except ImportError as error:
    from indexer.extract.html.trimming import trim
    from indexer.extract.html.walk import walk
    from indexer.extract.main_content.choice import main_blocks

    _why_not_compiled = (
        "is missing. Install a C compiler and Python's headers, then install warcdex again."
        if isinstance(error, ModuleNotFoundError)
        else f"does not load: {error}. Install warcdex again, with the selectolax that it asks for."
    )

    def slim(markup: bytes) -> bytes:
        return markup

    def without_spaces(text: str) -> bytes:
        return text.encode().translate(None, b" \t\n\r")


__all__ = ["COMPILED", "main_blocks", "slim", "trim", "walk", "without_spaces"]

COMPILED = not _why_not_compiled


@cache
def warn_if_not_compiled() -> None:
    if not COMPILED:
        logging.getLogger(__name__).warning(
            "Reading HTML is about ten times slower, since warcdex's compiled module %s",
            _why_not_compiled,
        )
