"""A run as its folder tells it: for `status`, `retry` and `finalize`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

from indexer.common.errors import SetupError
from indexer.common.storage import OWN_FOLDER, user_path
from indexer.document.shard import Shard, file_in_name
from indexer.run.destinations import destination_from
from indexer.run.options import RunOptions
from indexer.run.state.call_records import read_calls, read_corpus
from indexer.run.state.folder import RunFolder, run_folders_of
from indexer.run.state.resume import Account
from indexer.sinks.destination import Destination, NamedDestination

# Below the folder that the user names: a folder of results, a run folder, or one around that.
_PLACES = (f"{OWN_FOLDER}/run", f"{OWN_FOLDER}/links", "", "links")


class History:
    """Seen from the latest call, with the earlier ones that had the same destination."""

    def __init__(self, named: Path, **settings: Any) -> None:
        """`settings` replace the stored ones of the destination, as far as it has them."""
        path = user_path(named).absolute()
        folders = [path / each for each in _PLACES if (path / each / "run.json").exists()]
        if not folders:
            raise SetupError(f"{path} is not a run folder. A run names its own in its summary.")
        for self.folder in map(RunFolder, folders):
            if calls := read_calls(self.folder.path):
                break
        else:
            raise SetupError(
                f"No run has started in {path}. After `warcdex prepare`, run a batch. Otherwise "
                "run the command that made this folder again, which resumes."
            )
        self.latest = calls[-1]
        self.calls = [call for call in calls if call.destination == self.latest.destination]
        stored = destination_from(self.latest.target).seen_from(self.folder.path)
        own = {each.name for each in fields(stored)} & settings.keys()
        self.destination: Destination = replace(stored, **{name: settings[name] for name in own})
        self.options = RunOptions(**self.latest.options)
        self.account = Account(self.folder, self.latest.destination, self.latest.settings)

    @classmethod
    def of(cls, destination: NamedDestination, other_remedy: str = "") -> Self:
        """The run that has last filled it, also if that had a `run_dir` of its own."""
        place = destination.run_dir()
        started = {
            path: calls[-1].started
            for path in run_folders_of(place)
            if (calls := read_calls(path)) and destination_from(calls[-1].target).run_dir() == place
        }
        if not started:
            raise SetupError(
                f"There is no run folder for {destination}. "
                f"Name the one of its batches{other_remedy}."
            )
        # As typed, the address may hold credentials.
        typed = {destination.chosen_by, "security"} & vars(destination).keys()
        latest = max(started, key=started.__getitem__)
        return cls(latest, **{name: getattr(destination, name) for name in typed})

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
