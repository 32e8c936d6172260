"""The task that extracts a shard's documents ahead of its loading, and where it leaves them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.storage import fingerprint
from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.pages import EXTRACTION_VERSION, Extraction
from indexer.extract.selection import Selection
from indexer.passes.contract import PassJob, ShardPass, watched
from indexer.passes.corpus import CorpusPass, write_table
from indexer.run.comparing.spool import ATTRIBUTES, spooling
from indexer.run.reading.documents import Reading, documents_of
from indexer.run.state.digests import ShardTally, digested
from indexer.sources.inputs import open_archive


@dataclass(frozen=True)
class ReadingJob(PassJob):
    """What tasks share that make documents."""

    passes: tuple[ShardPass, ...]
    selection: Selection
    extraction: Extraction
    corpus_pass: CorpusPass | None

    @property
    def reading(self) -> Reading:
        return Reading(self.access, self.selection, self.extraction)

    @property
    def spools(self) -> Path:
        """Has a folder for each shard's name, which goes when the shard is done."""
        assert self.corpus_pass
        return self.corpus_pass.folder / "documents"

    def spool_path(self, shard: Shard) -> Path:
        name = fingerprint(self._shape, self.extraction.keeps_html, shard.key)
        return self.spools / shard.name / name

    def table_path(self, shard_key: str) -> Path:
        assert self.corpus_pass
        return self.corpus_pass.folder / "tables" / self._shape / shard_key

    @cached_property
    def _shape(self) -> str:
        """Changes with all that makes a shard give other stored fields before the passes."""
        extraction = {f.name: getattr(self.extraction, f.name) for f in fields(self.extraction)}
        model = self.extraction.language_model
        extraction["language_model"] = model and model.name
        del extraction["keeps_html"]
        return fingerprint(EXTRACTION_VERSION, ATTRIBUTES, extraction, self.selection.settings())


class FirstReading(NamedTuple):
    shard: Shard
    spools: bool
    """False for a finished shard, of which only the table is missing."""


def read_first(job: ReadingJob, work: FirstReading, beacon: Beacon) -> Tally:
    """Returns an empty tally: a shard counts when it is loaded."""
    assert job.corpus_pass
    shard, tally = work.shard, ShardTally()
    with open_archive(shard, job.access) as archive:
        records = watched(digested(archive.records(tally, beacon.reached), tally), tally, beacon)
        read = documents_of(records, shard, job.reading, tally, tally.captures, beacon.in_bursts)
        documents = _counted(read, beacon)
        if work.spools:
            documents = spooling(documents, tally, job.spool_path(shard))
        write_table(job.table_path(shard.key), map(job.corpus_pass.row_of, documents), tally)
    return Tally()


def _counted(documents: Iterable[Document], beacon: Beacon) -> Iterator[Document]:
    for document in documents:
        beacon.page_done()
        yield document
