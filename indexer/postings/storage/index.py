"""A finished index, mapped into memory."""

import logging
from contextlib import AbstractContextManager
from os import PathLike

import numpy as np

from indexer.common.errors import SetupError
from indexer.common.storage import user_path
from indexer.postings.storage.catalogue import COLUMNS, Catalogue
from indexer.postings.storage.container import Container, damaged
from indexer.postings.storage.dictionary import Dictionary
from indexer.postings.storage.folder import no_index, read_manifest
from indexer.postings.storage.groups import GROUP, GROUPS
from indexer.postings.storage.numbers import Mask, Numbers
from indexer.postings.text.analysis import Analysis, stemmer_version, stems

logger = logging.getLogger(__name__)


class Index(AbstractContextManager["Index"]):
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
        self.groups = self.file.mapped(GROUPS, GROUP)
        self.language_codes: list[str] = [code for code, _ in manifest["languages"]]
        self.language_stemmers: list[str] = [stemmer for _, stemmer in manifest["languages"]]
        self.records = Catalogue(self.file)
        self.dictionary = Dictionary(self.file)

    def __exit__(self, *_: object) -> None:
        self.file.__exit__()

    def terms_of(self, word: str) -> list[str]:
        """What the word is stemmed to in each of the index's languages."""
        stemmed = {name: stems([word], name)[0] for name in set(self.language_stemmers)}
        return [stemmed[name] for name in self.language_stemmers]

    def in_languages(self, chosen: list[bool], documents: Numbers) -> Mask:
        return np.array(chosen, bool).take(self.languages[documents])
