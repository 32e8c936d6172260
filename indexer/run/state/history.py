"""A run as its folder tells it: for `status`, `retry` and `finalize`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

from indexer.common.errors import SetupError
from indexer.common.storage import OWN_FOLDER, user_path
from indexer.document.shard import Shard, file_in_name
from indexer.run.destinations import destination_from
from indexer.run.options import RunOptions
from indexer.run.state.call_records import Call, read_calls, read_corpus
from indexer.run.state.folder import RunFolder, run_folders_of
from indexer.run.state.resume import Account
from indexer.sinks.destination import Destination, NamedDestination

Found = list[tuple[Call, Path]]
"""Calls, each with its run folder."""


class History:
    """Seen from the latest call, with the earlier ones that had the same destination."""

    def __init__(self, named: Path, found: Found | None = None, **settings: Any) -> None:
        """`settings` replace the stored ones of the destination, as far as it has them."""
        found = found or _calls_at(user_path(named).absolute())
        self.latest, path = max(found, key=lambda each: each[0].started)
        self.folder = RunFolder(path)
        self.calls = [c for c in read_calls(path) if c.destination == self.latest.destination]
        stored = destination_from(self.latest.target).seen_from(path)
        own = {each.name for each in fields(stored)} & settings.keys()
        self.destination: Destination = replace(stored, **{name: settings[name] for name in own})
        self.options = RunOptions(**self.latest.options)
        self.account = Account(self.folder, self.latest.destination, self.latest.settings)

    @classmethod
    def of(cls, destination: NamedDestination, other_remedy: str = "") -> Self:
        """The run that has last filled it."""
        if not (found := _calls_into(destination.run_dir())):
            raise SetupError(
                f"No run into {destination} is known here. Name its run folder{other_remedy}."
            )
        # As typed, the address may hold credentials.
        typed = {destination.chosen_by, "security"} & vars(destination).keys()
        return cls(destination.run_dir(), found, **{n: getattr(destination, n) for n in typed})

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


def _calls_at(path: Path) -> Found:
    """Of a folder of results, or of a run folder. A run with `links` begins in one below that."""
    own = path / OWN_FOLDER
    if found := _calls_into(own / "run") or _calls_into(own / "links"):
        return found
    for folder in (path, path / "links", own / "run" / "links"):
        if calls := read_calls(folder):
            return [(call, folder) for call in calls]
    if any((each / "run.json").exists() for each in (path, own / "run", own / "links")):
        raise SetupError(
            f"No run has started in {path}. After `warcdex prepare`, run a batch. Otherwise "
            "run the command that made this folder again, which resumes."
        )
    raise SetupError(f"{path} is not a run folder. A run names its own in its summary.")


def _calls_into(usual: Path) -> Found:
    """Into the destination whose usual run folder this is. A `run_dir` may serve others too."""
    return [
        (call, folder)
        for folder in run_folders_of(usual)
        for call in read_calls(folder)
        if folder == usual or destination_from(call.target).run_dir().resolve() == usual.resolve()
    ]
