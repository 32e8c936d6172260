"""Which model reorders the hits, and how much it reads. `warcdex --help` imports this module."""

from dataclasses import dataclass

from indexer.common.errors import QueryError
from indexer.common.settings import given_settings, setting

# What Elastic advises for a cross-encoder on a CPU.
DEPTH = 30
PASSAGES = 3
# The old score has what no passage shows: the language that fits the query, and the priors.
_WEIGHT = 0.8


@dataclass(frozen=True, kw_only=True)
class RerankSettings:
    rerank: str | None = setting(
        None, "MODEL", "Reorder the best hits with this cross-encoder: a name or a folder."
    )
    rerank_depth: int = setting(DEPTH, "N", "How many hits to reorder.", least=1, most=1000)
    rerank_passages: int = setting(
        PASSAGES, "N", "How many passages of a page the cross-encoder reads.", least=1, most=100
    )
    rerank_weight: float = setting(
        _WEIGHT, "SHARE", "The model's share in the new score, beside the old.", least=0, most=1
    )


def check_reranking(settings: RerankSettings, *, is_by_date: bool) -> None:
    if settings.rerank is None:
        for one in given_settings(settings, RerankSettings):
            raise QueryError(f"`{one.name}` needs `rerank`. Name a model, or leave it out.")
    elif is_by_date:
        raise QueryError("`rerank` orders the hits by relevance, and `sort` by date. Give one.")
