"""A run as its folder tells it: for `status`, `retry` and `finalize`."""

from dataclasses import replace
from pathlib import Path

from indexer.common.errors import SetupError
from indexer.common.storage import OWN_FOLDER, user_path
from indexer.document.shard import Shard, file_in_name
from indexer.run.operations.verification import reopen_short
from indexer.run.options import RunOptions
from indexer.run.state.call_records import read_calls, read_corpus
from indexer.run.state.folder import RunFolder
from indexer.run.state.resume import Account
from indexer.run.targets import ExportTarget, PostingsTarget, Target, target_from
from indexer.sinks.sink import Sink


class History:
    """Seen from the latest call, with the earlier ones that had the same destination."""

    def __init__(self, run_dir: Path) -> None:
        path = user_path(run_dir).absolute()
        inside_export = path / OWN_FOLDER / "run"
        self.folder = RunFolder(inside_export if inside_export.exists() else path, existing=True)
        calls = read_calls(self.folder.path)
        if not calls:
            raise SetupError(
                f"No batch of `warcdex index` or `export` has started in {path}. After `prepare`, "
                "run one. After `links`, run that command again to resume it."
            )
        self.latest = calls[-1]
        self.calls = [call for call in calls if call.destination == self.latest.destination]
        self.target: Target = target_from(self.latest.target)
        around = ExportTarget.at(self.folder.path.parent.parent)
        is_inside = around.run_dir() == self.folder.path
        if is_inside and isinstance(self.target, ExportTarget | PostingsTarget):
            # A folder of results takes its run folder along when it is moved or copied.
            self.target = replace(self.target, to=around.to)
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
        self.folder.ledger.reopen(done := [e for e in entries if e.counts and e.key])
        return len(done)

    def shards(self) -> list[Shard]:
        """Of all calls that had the latest call's settings."""
        calls = {call.corpus: call for call in self.calls if call.settings == self.latest.settings}
        corpora = (read_corpus(self.folder.path, call) for call in calls.values())
        return list({shard.key: shard for corpus in corpora for shard in corpus}.values())

    def left_by_earlier_calls(self) -> int:
        """Shards outside the latest call's inputs that were reopened, or whose batch never ran."""
        entries = {e.shard: e for e in self.folder.ledger.entries(self.latest.destination)}
        left = {name for name, entry in entries.items() if not (entry.counts or entry.trial)}
        for call in [call for call in self.calls if call.options["batch_num"]][-1:]:
            left |= {shard.name for shard in read_corpus(self.folder.path, call)} - entries.keys()
        files = {file_in_name(shard.name) for shard in read_corpus(self.folder.path, self.latest)}
        return sum(file_in_name(name) not in files for name in left)
