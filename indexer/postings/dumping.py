"""An index's content as text, in pieces of bounded size."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from indexer.common.errors import SetupError, WarcdexError
from indexer.postings.storage.catalogue import scan_records
from indexer.postings.storage.index import Index
from indexer.postings.storage.numbers import Numbers, from_gaps, starts_of
from indexer.postings.storage.streams import scan_lists
from indexer.postings.storage.terms import Terms
from indexer.postings.text.words import sought_words
from indexer.postings.weights import tfidf_weights

_KEPT_LABELS = 2**18


def vocabulary(index: Index) -> Iterator[str]:
    for terms, dfs, occurrences in Terms(index.file).scan(blocks=8):
        rows = zip(terms, dfs.tolist(), occurrences.tolist(), strict=True)
        yield "".join(f"{term},{df},{count}\n" for term, df, count in rows)


def vector(index: Index, name: str) -> Iterator[str]:
    """An inverted index has it only spread over the lists, so all of them are read."""
    document = _document_named(index, name)
    for lists, dfs in scan_lists(index.file, positions=False):
        places = np.flatnonzero(lists.documents == document)
        owners = starts_of(lists.sizes).searchsorted(places, "right") - 1
        counts = lists.counts[places]
        weights = tfidf_weights(counts, dfs[owners], index.size)
        for owner, count, weight in zip(owners, counts, weights, strict=True):
            yield f"{lists.terms[owner]},{count},{weight:.6f}\n"


def all_postings(index: Index) -> Iterator[str]:
    shown, left = _Postings(index), 0
    for lists, dfs in scan_lists(index.file):
        each = shown.each(
            lists.documents, lists.counts, from_gaps(lists.position_gaps, lists.counts)
        )
        for term, size, df in zip(lists.terms, lists.sizes.tolist(), dfs.tolist(), strict=True):
            head = "" if left else f"{term},{df}"
            left = (left or df) - size
            yield head + "".join(islice(each, size)) + ("" if left else "\n")


def postings_of(index: Index, typed: Iterable[str]) -> Iterator[str]:
    """A word is stemmed as in a query. One that the vocabulary lists is also taken as it is."""
    shown, lacking = _Postings(index), []
    for text in typed:
        words = [word for _, word in sought_words(text)]
        kept = [word for word in words if word not in index.analysis.stop_words]
        terms = sorted({*words, *(term for word in kept for term in index.terms_of(word))})
        lists = {term: found for term in terms if (found := index.dictionary.find(term))}
        for term, found in lists.items():
            yield f"{term},{found.df}"
            positions = found.positions(np.arange(found.df))
            yield from shown.each(found.documents, found.counts, positions)
            yield "\n"
        if not lists:
            lacking.append(f"{text!r} (a stop word)" if words and not kept else repr(text))
    if lacking:
        raise WarcdexError(f"The index lacks {', '.join(lacking)}. `vocabulary` lists its terms.")


class _Postings:
    def __init__(self, index: Index) -> None:
        @lru_cache(_KEPT_LABELS)
        def label(document: int) -> str:
            record = index.records[document]
            return f"{_one_word(record.id)},{record.source_offset}"

        self._label = label

    def each(self, documents: Numbers, counts: Numbers, positions: Numbers) -> Iterator[str]:
        rest = map(str, positions.tolist())
        for document, count in zip(documents.tolist(), counts.tolist(), strict=True):
            yield f" [{self._label(document)},{count},({','.join(islice(rest, count))})]"


def _one_word(name: str) -> str:
    return "_".join(name.split())


def _document_named(index: Index, name: str) -> int:
    for number, record in enumerate(scan_records(index.file)):
        names = record.id, _one_word(record.id), record.id.strip("<>"), record.trec_id, record.url
        if name and (name in names or name.lower() == record.uuid_text):
            return number
    raise SetupError(f"The index has no document {name!r}. Give its id, UUID or URL.")
