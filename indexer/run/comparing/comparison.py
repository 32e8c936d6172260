"""Reads the shards that have no table yet, and reduces the tables of all.

Calls that run at once share this work. Each reads its own batch first, and then waits for the other
shards, or reads those that no call has taken.
"""

import json
import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from indexer.cluster.stages import Pool, Stage
from indexer.common.errors import InputError
from indexer.common.storage import fingerprint, publishing
from indexer.document.counts import Summary
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.passes.corpus import CorpusPass, Table
from indexer.run.comparing.first_reading import FirstReading, ReadingJob, read_first
from indexer.run.outcome import counted
from indexer.run.state.claims import claimed

Results = dict[str, str]
"""The name of each shard's results, by the shard's key."""

_READING = Stage[FirstReading, Tally](
    "Reading pages to compare",
    read_first,
    size=lambda work: work.shard.length,
    subject=lambda work: work.shard.source_file,
    reads_pages=True,
)


@dataclass(frozen=True)
class Comparison:
    job: ReadingJob
    pool: Callable[[], Pool]
    """Starts the cluster when it is first called."""
    unreadable: dict[Shard, InputError] = field(default_factory=dict)

    @property
    def corpus_pass(self) -> CorpusPass:
        assert self.job.corpus_pass
        return self.job.corpus_pass

    def has_table(self, shard_key: str) -> bool:
        return self.job.table_path(shard_key).exists()

    def table(self, shard_key: str) -> Table:
        return Table.at(self.job.table_path(shard_key))

    def read(
        self,
        shards: Iterable[Shard],
        again: Collection[Shard] = (),
        is_done: Callable[[Shard], object] = lambda shard: False,
    ) -> None:
        def is_unread(shard: Shard) -> bool:
            is_wanted = shard in again or not self.has_table(shard.key)
            return is_wanted and shard not in self.unreadable

        if not (unread := list(filter(is_unread, shards))):
            return
        with claimed(self._claims, [shard.key for shard in unread]):
            work = [FirstReading(s, s in again or not is_done(s)) for s in unread if is_unread(s)]
            outcomes = self.pool().map(_READING, work) if work else ()
            # `counted` stops the run at a server that keeps refusing.
            for _ in counted(map(self._noted, outcomes), Summary()):
                pass

    def _noted(
        self, outcome: tuple[FirstReading, Tally | InputError]
    ) -> tuple[FirstReading, Tally | InputError]:
        work, result = outcome
        if isinstance(result, InputError):
            self.unreadable[work.shard] = result
        return outcome

    def results(self, keys: dict[str, str]) -> Results:
        """`keys` are by shard name. That orders the tables, however the inputs were given."""
        ordered = [key for _, key in sorted(keys.items())]
        tables, folder = list(map(self.table, ordered)), self.corpus_pass.folder
        name = fingerprint(self.corpus_pass.settings, [table.digest for table in tables])
        path, work = folder / "reduced" / f"{name}.json", folder / "work" / name
        with claimed(self._claims, [name]):
            names = json.loads(path.read_bytes()) if path.exists() else []
            is_whole = names and all(self.corpus_pass.results_path(n).exists() for n in names)
            if tables and not is_whole:
                names = self.corpus_pass.reduce(self.pool(), tables, work)
                with publishing(path) as file:
                    file.write(json.dumps(names).encode())
                shutil.rmtree(work, ignore_errors=True)
        return dict(zip(ordered, names, strict=True))

    @property
    def _claims(self) -> Path:
        return self.corpus_pass.folder / "claims"


def discard_spool(job: ReadingJob, shard: Shard) -> None:
    """Also those from before a change. Another run may be writing one, so its draft stays."""
    own = job.spool_path(shard)
    with suppress(OSError):
        for path in (*own.parent.glob("[!.]*"), *own.parent.glob(f".{own.name}.*")):
            path.unlink(missing_ok=True)
        own.parent.rmdir()
