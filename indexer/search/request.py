"""What a search is asked for. Each option is declared here, and nowhere else.

The flags of `warcdex search`, the keywords of `search_index` and the parameters of the JSON API
are made of these fields. `warcdex --help` imports this module, so it imports nothing heavy.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Self

from indexer.common.errors import QueryError
from indexer.common.settings import Texts, check_settings, setting
from indexer.search.ranking.settings import Bm25Settings, RankingSettings
from indexer.search.reranking.settings import RerankSettings

KEYWORD, SEMANTIC, HYBRID = MODES = ("keyword", "semantic", "hybrid")
RELEVANCE, NEWEST, OLDEST = SORTS = ("relevance", "newest", "oldest")
PAGE_SIZE = 10
RUN_DEPTH = 1000
NOT_IN_RUNS = ("page", "sort", "explain", "facets")


@dataclass(frozen=True, kw_only=True)
class BasicRequest(Bm25Settings):
    """The options that the stand-alone index serves too."""

    query: str = field(default="", kw_only=False)
    lang: str | None = setting(None, "CODE", "Only pages in these languages, such as de or en,de.")
    size: int | None = setting(
        None, "N", "Hits on a page.", least=0, usual=f"{PAGE_SIZE}, or {RUN_DEPTH:,} for a topic"
    )
    page: int = setting(1, "N", "Which page of hits.", least=1)
    min_spam_rank: float | None = setting(
        None,
        "N",
        "Leave out pages with a lower spam rank: 0 is spam, 100 clean.",
        least=0,
        most=100,
    )
    collapse: bool = setting(
        True,
        "",
        "Show one hit for an address, and for pages with the same content.",
        off="Show every capture and every copy of a page.",
    )

    @property
    def page_size(self) -> int:
        return PAGE_SIZE if self.size is None else self.size

    @property
    def window(self) -> slice:
        """The part of the ranking that is shown."""
        return slice((self.page - 1) * self.page_size, self.page * self.page_size)


@dataclass(frozen=True, kw_only=True)
class SearchRequest(RerankSettings, RankingSettings, BasicRequest):
    host: str | None = setting(None, "NAME", "Only pages on this host or below it.")
    domain: str | None = setting(None, "NAME", "Only pages of this domain, such as example.org.")
    year: int | None = setting(None, "YEAR", "Only captures of this year.", least=1, most=9999)
    type: str | None = setting(
        None, "TYPE", "Only this media type, or a short name such as html, pdf or docx."
    )
    collection: str | None = setting(None, "NAME", "Only pages of this collection.")
    entities: Texts = setting(
        (),
        "[TYPE:]NAME",
        "Only pages that name each of these: NAME or person:NAME.",
        alias="entity",
    )
    mode: str = setting(
        KEYWORD, "", "By words, by meaning, or both. The last two need vectors.", choices=MODES
    )
    sort: str = setting(
        RELEVANCE, "", "The order of the hits. date means newest.", choices=(*SORTS, "date")
    )
    explain: bool = setting(False, "", "Show how each hit's score came about.")
    text: bool = setting(False, "", "Give each hit its page's main content.")
    facets: bool = False
    """Whether to count the matching pages by year, language, host, type, collection and entity."""

    def __post_init__(self) -> None:
        check_settings(self, QueryError)
        if self.sort == "date":
            object.__setattr__(self, "sort", NEWEST)
        self.check_ranking()

    def for_topics(self) -> "RunRequest":
        """Not collapsed, whatever a typed query would be."""
        values = {one.name: getattr(self, one.name) for one in fields(SearchRequest)}
        values["collapse"] = False
        return RunRequest(**values).for_topics()


@dataclass(frozen=True, kw_only=True)
class RunRequest(SearchRequest):
    """For each topic of a run. Judgments name pages one by one, so copies stay unless asked."""

    collapse: bool = setting(False, "", "Keep one hit for an address, and for the same content.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sort != RELEVANCE:
            raise QueryError("A run is ordered by its scores. Leave out `sort`.")
        if self.size == 0:
            raise QueryError("A run needs hits. Give a `size` of 1 or more.")
        if ignored := [
            name for name in NOT_IN_RUNS if getattr(self, name) != getattr(SearchRequest, name)
        ]:
            raise QueryError(f"A run would ignore `{ignored[0]}`. Leave it out.")

    def for_topics(self) -> Self:
        return replace(self, size=self.size or RUN_DEPTH)
