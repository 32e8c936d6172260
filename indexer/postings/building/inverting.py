"""Turns as many documents as fit in memory into a sorted run."""

from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import BinaryIO

import numpy as np

from indexer.document.document import Document
from indexer.postings.building.duplicates import write_revisions
from indexer.postings.storage.catalogue import Record, record_of, write_records
from indexer.postings.storage.container import Draft
from indexer.postings.storage.groups import group_number, write_groups
from indexer.postings.storage.lists import Lists, numbered
from indexer.postings.storage.numbers import Numbers, starts_of, to_gaps
from indexer.postings.storage.streams import write_lists
from indexer.postings.text.analysis import NONE, Analysis, stems
from indexer.postings.text.words import is_unspaced, words_in

CAPACITY = 2**20
"""In words. The next two are what a record and a distinct word count as."""
_RECORD_COST = 16
_NEW_WORD_COST = 3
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

    def save(self, to: BinaryIO, scratch: Path) -> None:
        lists = self._inverted()
        lengths = np.bincount(lists.documents, lists.counts, len(self.records)).astype(int).tolist()
        records = (r._replace(length=n) for r, n in zip(self.records, lengths, strict=True))
        with Draft(scratch) as draft:
            write_revisions(draft, np.array(self._revisions))
            if any(self._groups):
                write_groups(draft, [np.array(self._groups)])
            draft.save(to, write_records(draft, records, keys=True) | write_lists(draft, [lists]))

    def _inverted(self) -> Lists:
        terms, occurrences = self._occurrences()
        sizes = np.array([len(text) for text in self._texts])
        places, numbers = occurrences & 0xFFFFFFFF, occurrences >> 32
        documents = np.arange(len(sizes)).repeat(sizes)[places]
        firsts = np.flatnonzero(np.diff(numbers, prepend=-1) | np.diff(documents, prepend=-1))
        counts = np.diff(firsts, append=len(places))
        gaps = to_gaps(places - starts_of(sizes)[documents], counts)
        return Lists(terms, np.bincount(numbers[firsts]), documents[firsts], counts, gaps)

    def _occurrences(self) -> tuple[list[str], Numbers]:
        """The terms, and each occurrence as its term's number and its place. Both are sorted."""
        words, forms = self._vocabulary()
        text = np.concatenate(self._texts)
        places = np.arange(len(text))
        unspaced = np.fromiter(map(is_unspaced, words), bool, len(words))
        if unspaced.any():
            paired = np.flatnonzero(unspaced[text[:-1]] & unspaced[text[1:]])
            both = text[paired].astype(np.int64) * len(words) + text[paired + 1]
            distinct, pair_numbers = np.unique(both, return_inverse=True)
            pairs = [words[n // len(words)] + words[n % len(words)] for n in distinct.tolist()]
            forms += self._terms(pairs, NONE)
            text = np.concatenate([text, pair_numbers + len(words)])
            places = np.concatenate([places, paired])
        # A break sorts first, and so gets the number -1.
        terms, numbers = numbered([*forms, _BREAK])
        numbers = (numbers - 1)[text]
        occurrences = (numbers << 32 | places)[numbers >= 0]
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
