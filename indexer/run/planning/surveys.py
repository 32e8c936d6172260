"""Has each file that needs a survey surveyed once, by a worker, before any task reads a part of it.

The run folder keeps the cuts, and each task gets its own with its shard. So workers need no shared
disk, and the parts that a later call does meet those that are done.
"""

import json
import logging
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from typing import Any

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Item, Pool, Result, Stage
from indexer.common.errors import InputError
from indexer.common.storage import publishing
from indexer.document.capture import Origin
from indexer.document.shard import Cut, Shard
from indexer.passes.contract import PassJob
from indexer.sources.reading import survey_file

logger = logging.getLogger(__name__)


def survey(job: PassJob, part: Shard, beacon: Beacon) -> list[Cut]:
    return survey_file(part, job.access, beacon.reached)


_SURVEYING = Stage[Shard, list[Cut]](
    "Dividing large files", survey, attrgetter("size"), attrgetter("source_file")
)


class Surveys:
    """Those that a run folder has."""

    def __init__(self, run_dir: Path) -> None:
        self._folder = run_dir / "surveys"
        self._latest: tuple[Path, list[Cut]] | None = None

    def path(self, part: Shard) -> Path:
        assert part.part
        return self._folder / f"{part.whole.key}-{part.part.surveyed}.json"

    def store(self, part: Shard, cuts: list[Cut]) -> None:
        with publishing(self.path(part)) as file:
            file.write(json.dumps(cuts).encode())

    def discard(self, shards: list[Shard]) -> None:
        for path in {self.path(shard) for shard in shards if shard.is_surveyed}:
            path.unlink(missing_ok=True)

    def with_cut(self, shard: Shard) -> Shard:
        """As it is, if there is none for it."""
        if not (shard.part and shard.is_surveyed):
            return shard
        if not self._latest or self._latest[0] != self.path(shard):
            try:
                stored = json.loads(self.path(shard).read_bytes())
            except (FileNotFoundError, ValueError):  # A further survey finds the same cuts.
                return shard
            self._latest = self.path(shard), [_restored(Cut(*each)) for each in stored]
        return replace(shard, cut=self._latest[1][shard.part.number])


def _restored(cut: Cut) -> Cut:
    """JSON has made lists of its tuples."""
    return cut._replace(
        start=cut.start and _origin(*cut.start),
        stop=cut.stop and _origin(*cut.stop),
        texts=None if cut.texts is None else tuple(starmap(_origin, cut.texts)),
        columns=tuple((role, name) for role, name in cut.columns),
        dates=tuple((name, text) for name, text in cut.dates),
    )


def _origin(file: str, offset: int, skip: int) -> Origin:
    return Origin(sys.intern(file), offset, skip)


class SurveyingPool(Pool):
    """For items that are named tuples with a `shard`. Others pass as they are."""

    def __init__(self, pool: Pool, run_dir: Path) -> None:
        self._pool, self._surveys = pool, Surveys(run_dir)

    def map(
        self, stage: Stage[Item, Result], items: list[Item]
    ) -> Iterator[tuple[Item, Result | InputError]]:
        surveys = self._surveys
        files = {surveys.path(part): part for part in map(_surveyed_part, items) if part}
        errors: dict[Path, InputError] = {}
        unknown = [part for part in files.values() if not surveys.with_cut(part).cut]
        for done, cuts in self._pool.map(_SURVEYING, unknown) if unknown else ():
            if isinstance(cuts, InputError):
                errors[surveys.path(done)] = cuts
                continue
            surveys.store(done, cuts)
            if all(cut.is_empty for cut in cuts[1:]):
                logger.info("%s cannot be cut anywhere, so one worker reads it.", done.source_file)
        ready: list[Any] = []
        for item in items:
            if not (part := _surveyed_part(item)):
                ready.append(item)
            elif error := errors.get(surveys.path(part)):
                yield item, error
            else:
                ready.append(item._replace(shard=surveys.with_cut(part)))  # type: ignore[attr-defined]
        yield from self._pool.map(stage, ready)


def _surveyed_part(item: object) -> Shard | None:
    shard = getattr(item, "shard", None)
    return shard if isinstance(shard, Shard) and shard.is_surveyed else None
