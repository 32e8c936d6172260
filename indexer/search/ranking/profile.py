"""What ranking needs to know about an index as a whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from indexer.document.languages import field_suffix
from indexer.search.queries.query import Query
from indexer.search.ranking.language_weights import by_suffix
from indexer.search.ranking.priors import Prior


@dataclass(frozen=True)
class Profile:
    languages: Counter[str]
    """The pages in each."""
    priors: Sequence[Prior]
    has_entities: bool
    with_vectors: int
    """The pages that have one. It need not be counted for a search by keywords."""
    time_fields: Sequence[str | None] = (None,)
    """Those in which pages have the time of their capture. None stands for the undated."""
    has_unaddressed: bool = False
    """Whether a page lacks a URL."""
    has_groups: bool = False
    """Whether a page has a `duplicate_group`. An index of an earlier release lacks the field."""
    has_collections: bool = False
    with_trec_ids: int | None = None
    """The pages that have one, if they are counted."""

    def pages_in_reach(self, query: Query) -> dict[str, int]:
        """By the suffix of their language."""
        named = query.languages
        wanted = set(map(field_suffix, self.languages if named is None else named))
        return {name: pages for name, pages in by_suffix(self.languages).items() if name in wanted}
