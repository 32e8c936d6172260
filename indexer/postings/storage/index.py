"""A finished index, mapped into memory."""

import logging
from functools import cached_property
from os import PathLike
from typing import Self

import numpy as np

from indexer.common.errors import SetupError
from indexer.common.storage import user_path
from indexer.postings.storage.catalogue import COLUMNS, Catalogue
from indexer.postings.storage.container import Container, damaged
from indexer.postings.storage.dictionary import STREAMS, Dictionary
from indexer.postings.storage.folder import no_index, read_manifest
from indexer.postings.storage.numbers import (
    Bytes,
    Mask,
    Numbers,
    decode,
    from_gaps,
    places_in_order,
)
from indexer.postings.text.analysis import Analysis, stemmer_version, stems

logger = logging.getLogger(__name__)


class TermList:
    """Each part is read when it is first asked for."""

    def __init__(self, df: int, gaps: Bytes, counts: Bytes, positions: Bytes) -> None:
        self.df, self._gaps, self._counts, self._positions = df, gaps, counts, positions

    @cached_property
    def documents(self) -> Numbers:
        return decode(self._gaps).cumsum()

    @cached_property
    def counts(self) -> Numbers:
        return decode(self._counts)

    def positions(self, postings: Numbers) -> Numbers:
        """Of the postings at these places in the list, one after the other."""
        gaps = decode(self._positions)[places_in_order(self.counts, postings)]
        return from_gaps(gaps, self.counts[postings])


class Index:
    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = user_path(folder)
        if not (manifest := read_manifest(self.folder)):
            raise no_index(self.folder)
        path = self.folder / manifest["file"]
        try:
            if path.stat().st_size != manifest["bytes"]:
                raise damaged(path)
            self.file = Container(path)
        except OSError as error:
            raise SetupError(
                f"Cannot read {path}: {error.strerror}. Copy it beside its manifest, "
                "or run `warcdex postings build` again."
            ) from None
        if manifest["trial"]:
            logger.warning("This index was built with `limit`, and lacks the other documents.")
        if (version := manifest["stemmer_version"]) != stemmer_version():
            logger.warning(
                "This index was built with PyStemmer %s, which may stem some words otherwise. "
                "If they are not found, build it again.",
                version,
            )
        self.analysis = Analysis.from_stored(manifest["analysis"])
        self.size: int = manifest["documents"]
        self.mean_length: float = manifest["occurrences"] / self.size
        self.has_page_ranks = bool(manifest["ranked"])
        self.lengths, self.languages, self.page_ranks, self.spam_ranks = (
            self.file.mapped(name, dtype) for name, dtype in COLUMNS.items()
        )
        self.norms = self.file.mapped("norms", "<f8")
        self.language_codes: list[str] = [code for code, _ in manifest["languages"]]
        self.language_stemmers: list[str] = [stemmer for _, stemmer in manifest["languages"]]
        self.records = Catalogue(self.file)
        self._dictionary = Dictionary(self.file)
        self._streams = [self.file.mapped(name) for name in STREAMS]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.file.__exit__()

    def find(self, term: str) -> TermList | None:
        if not (entry := self._dictionary.find(term)):
            return None
        parts = (stream[span] for stream, span in zip(self._streams, entry.spans, strict=True))
        return TermList(entry.df, *parts)

    def terms_of(self, word: str) -> list[str]:
        """What the word is stemmed to in each of the index's languages."""
        stemmed = {name: stems([word], name)[0] for name in set(self.language_stemmers)}
        return [stemmed[name] for name in self.language_stemmers]

    def in_languages(self, chosen: list[bool], documents: Numbers) -> Mask:
        return np.array(chosen, bool).take(self.languages[documents])
