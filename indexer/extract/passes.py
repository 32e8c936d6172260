"""The passes over a whole page: compiled where that could be built, and in Python otherwise."""

try:
    from indexer.extract.native._native import main_blocks, slim, trim, walk, without_spaces
except ImportError:
    from indexer.extract.html.trimming import trim
    from indexer.extract.html.walk import walk
    from indexer.extract.main_content.choice import main_blocks

    def slim(markup: bytes) -> bytes:
        """In Python, leaving markup out would cost more than parsing it."""
        return markup

    def without_spaces(text: bytes) -> bytes:
        return text.translate(None, b" \t\n\r")


__all__ = ["COMPILED", "main_blocks", "slim", "trim", "walk", "without_spaces"]

COMPILED = walk.__module__.endswith("_native")
