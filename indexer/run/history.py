"""A run as its folder tells it: for `status`, `retry` and `finalize`."""

from dataclasses import dataclass, field
from pathlib import Path

from indexer.document.errors import SetupError
from indexer.document.shard import Shard, file_in_name
from indexer.engine.security import Security
from indexer.run.batches import batch_numbers
from indexer.run.calls import Call, read_calls, read_corpus
from indexer.run.counts import Counts, add_counts
from indexer.run.folder import RunFolder
from indexer.run.options import RunOptions
from indexer.run.resume import Account
from indexer.run.targets import Target, target_from
from indexer.run.verification import reopen_short
from indexer.sinks.jsonl import OWN_FOLDER
from indexer.sinks.sink import Sink

_FAILURES_SHOWN = 10


@dataclass(kw_only=True)
class BatchStatus(Counts):
    """The counts are those of its finished shards."""

    batch: int
    shards_done: int = 0
    shards_left: int = 0
    state: str = "not started"
    stage: str | None = None
    """While it runs, with the two below."""
    share_done: float | None = None
    pages_so_far: int | None = None
    pages_per_second: float | None = None


@dataclass(kw_only=True)
class Status(Counts):
    run_dir: str
    destination: str
    shards_done: int = 0
    shards_left: int = 0
    shards_reopened: int | None = None
    pages_per_second: float = 0
    """Of the batches that are running."""
    batches: list[BatchStatus] = field(default_factory=list)
    failures: list[dict[str, object]] = field(default_factory=list)
    """The first few."""


class History:
    """Seen from the latest call, with the earlier ones that had the same destination."""

    def __init__(self, run_dir: Path) -> None:
        path = run_dir.expanduser().absolute()
        inside_export = path / OWN_FOLDER / "run"
        self.folder = RunFolder(inside_export if inside_export.exists() else path, existing=True)
        calls = read_calls(self.folder.path)
        if not calls:
            raise SetupError(f"No batch has started in {path} yet. Run `warcdex index` first.")
        self.latest = calls[-1]
        self.calls = [call for call in calls if call.destination == self.latest.destination]
        self.target: Target = target_from(self.latest.target)
        self.options = RunOptions(**self.latest.options)
        self.account = Account(self.folder, self.latest.destination, self.latest.settings)

    def attach(self, sink: Sink) -> bool:
        """Whether the destination is still the one that this run filled."""
        return sink.attach() == self.latest.destination

    def verify(self, sink: Sink) -> int:
        """Reopens the shards that have lost documents. Returns their number."""
        entries = self.folder.ledger.entries(self.latest.destination)
        if self.attach(sink):
            return len(reopen_short(self.folder, sink, entries))
        self.folder.ledger.reopen(done := [entry for entry in entries if entry.counts])
        return len(done)

    def shards(self) -> list[Shard]:
        """Of all calls that had the latest call's settings."""
        calls = {call.corpus: call for call in self.calls if call.settings == self.latest.settings}
        corpora = (read_corpus(self.folder.path, call) for call in calls.values())
        return list({shard.key: shard for corpus in corpora for shard in corpus}.values())

    def left_by_earlier_calls(self) -> int:
        """Shards outside the latest call's inputs that were reopened, or whose batch never ran."""
        entries = {e.shard: e for e in self.folder.ledger.entries(self.latest.destination)}
        left = {name for name, entry in entries.items() if entry.counts is None}
        for call in [call for call in self.calls if call.options["batch_num"]][-1:]:
            left |= {shard.name for shard in read_corpus(self.folder.path, call)} - entries.keys()
        files = {file_in_name(shard.name) for shard in read_corpus(self.folder.path, self.latest)}
        return sum(file_in_name(name) not in files for name in left)

    def status(self) -> Status:
        status = Status(run_dir=str(self.folder.path), destination=str(self.target))
        corpus = read_corpus(self.folder.path, self.latest)
        batches = self.options.batches if self.options.batch_num else 1
        status.batches = [BatchStatus(batch=number + 1) for number in range(batches)]
        numbers = batch_numbers(corpus, self.options.partitions, batches)
        for shard, number in zip(corpus, numbers, strict=True):
            counts = self.account.counts_if_done(shard)
            for total in (status, status.batches[number - 1]):
                total.shards_done += counts is not None
                total.shards_left += counts is None
                if counts:
                    add_counts(total, counts)
            if counts and counts.failed and len(status.failures) < _FAILURES_SHOWN:
                status.failures += self.folder.failures(shard.name)
        del status.failures[_FAILURES_SHOWN:]
        latest_of = {
            call.options["batch_num"] or 1: call
            for call in self.calls
            if (call.options["batches"] if call.options["batch_num"] else 1) == batches
        }
        for batch in status.batches:
            _add_call(batch, latest_of.get(batch.batch))
        status.pages_per_second = sum(
            batch.pages_per_second or 0 for batch in status.batches if batch.state == "running"
        )
        return status


def _add_call(batch: BatchStatus, call: Call | None) -> None:
    if call and call.is_running:
        batch.state, batch.stage = "running", call.stage
        batch.share_done, batch.pages_so_far = round(call.share_done, 3), call.pages
    elif not batch.shards_left:
        batch.state = "done"
    elif call or batch.shards_done:
        batch.state = "stopped"
    if call and call.pages:
        batch.pages_per_second = round(call.pages_per_second, 1)


def run_status(run_dir: Path, verify: bool = False, security: Security | None = None) -> Status:
    history = History(run_dir)
    reopened = history.verify(history.target.sink(history.options, security)) if verify else None
    status = history.status()
    status.shards_reopened = reopened
    return status
