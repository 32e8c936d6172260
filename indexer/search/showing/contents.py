"""What is asked of the pages that are shown, and what a server gives for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.order import Ranked
from indexer.search.showing.snippets import marked_by_server

STORED = ("warc_target_uri", "warc_target_hostname", "date", "page_rank", "spam_rank")


@dataclass(frozen=True)
class Wanted:
    """Of pages whose language has this suffix. Texts are named like `body`."""

    pages: Sequence[Ranked]
    suffix: str
    only: Clause | None = None
    """Pages that do not match it are left out."""
    plain: Sequence[str] = ()
    highlighted: Mapping[str, Clause] = field(default_factory=dict)
    """Each with the query whose matches are marked in it."""


@dataclass(frozen=True)
class Content:
    stored: Mapping[str, Any]
    factors: Mapping[str, float]
    plain: Mapping[str, str]
    highlighted: Mapping[str, Sequence[str]]
    """Of a text with matches, all of it. Servers divide it at U+0000 and U+FFFF."""

    def marked(self, name: str) -> str:
        return marked_by_server(self.plain.get(name, ""), self.highlighted.get(name, ()))


Contents = dict[tuple[str, str], Content]
"""By `Ranked.page`."""
