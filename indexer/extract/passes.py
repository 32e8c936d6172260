"""The two passes over a whole page: compiled where that could be built, and in Python otherwise."""

try:
    from indexer.extract._native import trim, walk
except ImportError:
    from indexer.extract.trimming import trim
    from indexer.extract.walk import walk

__all__ = ["COMPILED", "trim", "walk"]

COMPILED = walk.__module__.endswith("_native")
