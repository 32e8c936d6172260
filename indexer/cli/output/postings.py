"""The hits of `postings search`, in the forms that `search` prints."""

from dataclasses import dataclass

from indexer.cli.output.hits import show_results
from indexer.postings.querying.searching import Found, highlights
from indexer.search.request import SearchRequest
from indexer.search.results import Hit, Results


@dataclass(frozen=True, kw_only=True)
class _Hit(Hit):
    id: str
    source_file: str
    source_offset: int
    source_skip: int | None


def show_found(found: Found, output: str, page: int, size: int) -> None:
    hits: list[Hit] = [
        _Hit(
            uuid=record.uuid_text,
            url=record.url,
            title=record.title,
            snippet=record.opening,
            score=score,
            highlights=highlights(record, found.words),
            lang=record.lang,
            date=record.date or None,
            trec_id=record.trec_id or None,
            page_rank=record.page_rank,
            spam_rank=record.spam_rank,
            id=record.id,
            source_file=record.source_file,
            source_offset=record.source_offset,
            source_skip=record.source_skip or None,
        )
        for record, score in found.hits
    ]
    results = Results(found.total, hits, has_next=found.total > page * size)
    show_results(results, output, SearchRequest(page=page, size=size))
