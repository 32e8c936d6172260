"""Turns as many documents as fit in memory into a sorted run."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO

import numpy as np

from indexer.document.document import Document
from indexer.passes.grouping import are_first
from indexer.postings.building.duplicates import write_revisions
from indexer.postings.storage import streams
from indexer.postings.storage.catalogue import Record, record_of, write_records
from indexer.postings.storage.container import Draft
from indexer.postings.storage.groups import group_number, write_groups
from indexer.postings.storage.lists import Lists, numbered
from indexer.postings.storage.numbers import Numbers, starts_of, to_gaps
from indexer.postings.text.analysis import NONE, Analysis, stems
from indexer.postings.text.words import is_unspaced, words_in

CAPACITY = 2**22
"""In words. The next three are what a record, a distinct word and a pair of characters count as."""
_RECORD_COST = 64
_NEW_WORD_COST = 10
_PAIR_COST = 3
_SAMPLE_STEP = 32
_PLACE = 2**32 - 1
_BREAK = ""
"""Takes the position after each text, so that no phrase or pair runs into the next."""


class Inverter:
    def __init__(self, analysis: Analysis) -> None:
        self.records: list[Record] = []
        self._revisions: list[int] = []
        self._groups: list[int] = []
        self._analysis = analysis
        numbers = count()
        # Words are numbered as they come, so that each distinct one is stemmed only once.
        self._numbers: dict[str, dict[str, int]] = defaultdict(
            lambda: defaultdict(numbers.__next__)
        )
        self._texts: list[np.ndarray[tuple[int], np.dtype[np.int32]]] = []
        self._load = 0

    @property
    def is_full(self) -> bool:
        return self._load >= CAPACITY

    def add(self, document: Document) -> None:
        stemmer = self._analysis.stemmer_for(document.lang)
        self.records.append(record_of(document, stemmer))
        self._revisions.append(min(max(document.revision_id or 0, 0), 2**63 - 1))
        self._groups.append(group_number(document.duplicate_group))
        words: list[str] = []
        for text in self._analysis.texts_of(document):
            words += words_in(text)
            words.append(_BREAK)
        numbers = self._numbers[stemmer]
        known = len(numbers)
        self._texts.append(np.fromiter(map(numbers.__getitem__, words), np.int32, len(words)))
        self._load += len(words) + _RECORD_COST + (len(numbers) - known) * _NEW_WORD_COST
        # Their pairs are found only at the end, and many are new words.
        sample = words[::_SAMPLE_STEP]
        self._load += sum(map(is_unspaced, sample)) * _SAMPLE_STEP * _PAIR_COST

    def save(self, to: BinaryIO, scratch: Path) -> None:
        lengths = np.zeros(len(self.records), np.int64)

        def counted(lists: Lists) -> Lists:
            np.add.at(lengths, lists.documents, lists.counts)
            return lists

        with Draft(scratch) as draft:
            write_revisions(draft, np.array(self._revisions))
            if any(self._groups):
                write_groups(draft, np.array(self._groups))
            facts = streams.write_lists(draft, map(counted, self._lists(*self._occurrences())))
            pairs = zip(self.records, lengths.tolist(), strict=True)
            records = (record._replace(length=length) for record, length in pairs)
            draft.save(to, write_records(draft, records, keys=True) | facts)

    def _lists(self, terms: list[str], occurrences: Numbers) -> Iterator[Lists]:
        """A stretch at a time, which takes little memory and stays in the processor's cache."""
        sizes = np.array([len(text) for text in self._texts])
        starts, owners = starts_of(sizes), np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        while len(occurrences):
            # A stretch ends with a whole posting.
            last = int(occurrences[: streams.STRETCH][-1])
            owner = owners[last & _PLACE]
            cut = occurrences.searchsorted((last & ~_PLACE) + int(starts[owner] + sizes[owner]))
            own, occurrences = occurrences[:cut], occurrences[cut:]
            places, numbers = own & _PLACE, own >> 32
            documents = owners[places].astype(np.int64)
            firsts = np.flatnonzero(are_first(numbers) | are_first(documents))
            counts = np.diff(firsts, append=len(places))
            yield Lists(
                terms[numbers[0] : numbers[-1] + 1],
                np.bincount(numbers[firsts] - numbers[0]),
                documents[firsts],
                counts,
                to_gaps(places - starts[documents], counts),
            )

    def _occurrences(self) -> tuple[list[str], Numbers]:
        """The terms, and each occurrence as its term's number and its place. Both are sorted."""
        words, forms = self._vocabulary()
        text = np.concatenate(self._texts)
        places = np.arange(len(text), dtype=np.uint32)
        unspaced = np.fromiter(map(is_unspaced, words), bool, len(words))
        if unspaced.any():
            paired = places[:-1][unspaced[text[:-1]] & unspaced[text[1:]]]
            both = text[paired].astype(np.int64) * len(words) + text[paired + 1]
            distinct, pair_numbers = np.unique(both, return_inverse=True)
            pairs = [words[n // len(words)] + words[n % len(words)] for n in distinct.tolist()]
            forms += self._terms(pairs, NONE)
            text = np.concatenate([text, pair_numbers + len(words)], dtype=np.int32)
            places = np.concatenate([places, paired])
        # A break sorts first, and so gets the number -1.
        terms, numbers = numbered([*forms, _BREAK])
        text = (numbers - 1).astype(np.int32)[text]
        occurrences = text[text >= 0].astype(np.int64)
        occurrences <<= 32
        occurrences |= places[text >= 0]
        occurrences.sort()
        return terms[1:], occurrences

    def _vocabulary(self) -> tuple[list[str], list[str]]:
        """The words by their numbers, and their terms."""
        words, terms = np.empty((2, sum(map(len, self._numbers.values()))), object)
        for stemmer, numbers in self._numbers.items():
            places = np.fromiter(numbers.values(), np.int64, len(numbers))
            words[places] = own = list(numbers)
            terms[places] = self._terms(own, stemmer)
        return words.tolist(), terms.tolist()

    def _terms(self, words: list[str], stemmer: str) -> list[str]:
        stop_words, stemmed = self._analysis.stop_words, stems(words, stemmer)
        return [_BREAK if w in stop_words else term for w, term in zip(words, stemmed, strict=True)]
