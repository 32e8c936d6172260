"""All documents of some shards, without a cluster or a run folder."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.passes.captures.capture_list import CaptureList
from indexer.passes.captures.matching import Listed, Matching
from indexer.run.reading.documents import Reading, documents_of
from indexer.run.reading.originals import (
    Place,
    document_of,
    extracted,
    has_texts,
    matched_revisits,
    originals_in,
    sought_by_place,
)
from indexer.sources.inputs import open_archive

logger = logging.getLogger(__name__)


def all_documents(shards: list[Shard], reading: Reading) -> Iterator[Document]:
    """Those of revisits come last."""
    with TemporaryDirectory() as folder:
        lists, places = list[Listed](), []
        for shard in shards:
            tally, captures = Tally(), CaptureList()
            with open_archive(shard, reading.access) as archive:
                yield from documents_of(
                    archive.records(tally, None), shard, reading, tally, captures
                )
            for problem in tally.problems():
                logger.warning("%s", problem)
            captures.flush()
            lists.append(Listed(Path(folder, str(len(lists))), captures.figures))
            lists[-1].path.write_bytes(captures.data)
            prefix = reading.extraction.uuid_prefix
            places.append(Place(shard, "", prefix, has_texts(shard, tally.skipped)))
        if asking := [each for each in lists if each.figures.revisits]:
            matching = Matching(Path(folder, "matching"))
            found = matching.matches(asking, lists)
            places = [places[number]._replace(file=file) for number, file in matching.sources]
            for (path, _), matches in zip(asking, found, strict=True):
                yield from _revisits(path, matches.tobytes(), places, reading)


def _revisits(
    path: Path, matches: bytes, places: list[Place], reading: Reading
) -> Iterator[Document]:
    for some in matched_revisits(path, matches):
        for number, sought in sought_by_place(some).items():
            originals = originals_in(places[number], sought, reading.access)
            for original, document, _ in extracted(originals, reading):
                if document:
                    yield from (document_of(e, document, "") for e in original.revisits.values())
