"""Writes all postings of a file, and reads them back, a stretch at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from indexer.postings.storage.container import Draft, Section, Sections
from indexer.postings.storage.dictionary import STREAMS, DictionaryWriter
from indexer.postings.storage.lists import Lists
from indexer.postings.storage.numbers import (
    MORE,
    Numbers,
    decode,
    encode,
    from_gaps,
    sums_of,
    to_gaps,
)
from indexer.postings.storage.terms import ALL_TERMS, TermRange, Terms

STRETCH = 2**16
"""The most occurrences that are read at once, unless one posting has more."""

_TERM_BLOCKS = 32
_LONGEST_NUMBER = 9


def write_lists(draft: Draft, stretches: Iterable[Lists]) -> dict[str, int]:
    """Returns the numbers of terms, postings and occurrences."""
    dictionary = DictionaryWriter(draft)
    last_term, last_document, postings, occurrences = None, 0, 0, 0
    for lists in stretches:
        if not lists.terms:
            continue
        gaps = to_gaps(lists.documents, lists.sizes)
        if lists.terms[0] == last_term:
            gaps[0] -= last_document
        last_term, last_document = lists.terms[-1], lists.documents[-1]
        found = sums_of(lists.counts, lists.sizes)
        figures = [lists.sizes, found]
        streams = (gaps, lists.sizes), (lists.counts, lists.sizes), (lists.position_gaps, found)
        for name, (values, sizes) in zip(STREAMS, streams, strict=True):
            coded, ends = encode(values)
            draft[name].write(coded.data)
            figures.append(np.diff(ends[sizes.cumsum() - 1], prepend=0))
        dictionary.add(lists.terms, np.column_stack(figures))
        postings += len(gaps)
        occurrences += len(lists.position_gaps)
    dictionary.finish()
    return {"terms": dictionary.terms, "postings": postings, "occurrences": occurrences}


def scan_lists(
    sections: Sections, positions: bool = True, wanted: TermRange = ALL_TERMS
) -> Iterator[tuple[Lists, Numbers]]:
    """Each stretch with the df of its terms, which counts their whole lists."""
    dictionary, streams = Terms(sections), map(sections.section, STREAMS)
    all_gaps, all_counts, all_positions = map(_Reader, streams, dictionary.offsets_of(wanted.first))
    last_document = 0
    for terms, dfs, _ in dictionary.scan(_TERM_BLOCKS, wanted):
        ends, done = dfs.cumsum(), 0
        while done < ends[-1]:
            found = all_counts.peek(min(STRETCH, ends[-1] - done)).cumsum()
            size = max(1, int(found.searchsorted(STRETCH, "right")))
            first, last = ends.searchsorted([done, done + size - 1], "right")
            own = slice(first, last + 1)
            sizes = np.diff(ends[own].clip(max=done + size), prepend=done)
            gaps, counts = all_gaps.take(size), all_counts.take(size)
            if done > ends[first] - dfs[first]:
                gaps[0] += last_document
            documents = from_gaps(gaps, sizes)
            last_document, done = documents[-1], done + size
            position_gaps = all_positions.take(found[size - 1] if positions else 0)
            yield Lists(terms[own], sizes, documents, counts, position_gaps), dfs[own]


class _Reader:
    def __init__(self, section: Section, offset: int) -> None:
        self._section, self._offset = section, offset
        self._held = np.empty(0, np.int64)

    def peek(self, count: int) -> Numbers:
        while (lacking := count - len(self._held)) > 0:
            stored = self._section.read(self._offset, lacking + lacking // 2 + _LONGEST_NUMBER)
            whole = stored.rstrip(bytes(range(MORE, 256)))
            if not whole:
                raise EOFError("The postings end before their dictionary does.")
            self._offset += len(whole)
            self._held = np.concatenate([self._held, decode(np.frombuffer(whole, np.uint8))])
        return self._held[:count]

    def take(self, count: int) -> Numbers:
        taken = self.peek(count)
        self._held = self._held[count:]
        return taken
