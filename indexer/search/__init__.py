"""Queries and their results."""

from indexer.search.results import Hit, Results
from indexer.search.searching import search_index

__all__ = ["Hit", "Results", "search_index"]
