"""Which shards of a run's topics are to do, and how far they are done."""

import logging
import time
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from indexer.common.errors import SetupError
from indexer.common.storage import fingerprint
from indexer.document.shard import Shard
from indexer.sources.kafka.ranges import Hints, divide, knows_only_others
from indexer.sources.kafka.topics import Partition, offsets_in_name
from indexer.sources.source import Account, Follower, Run

logger = logging.getLogger(__name__)

_COMMIT_SECONDS = 5


class _Topic:
    def __init__(self, partitions: list[Shard], run: Run) -> None:
        from indexer.sources.kafka.consumer_groups import Group

        first = Partition.of(partitions[0])
        self.name, self.identity, self.partitions = first.topic, partitions[0].stamp, partitions
        group = first.group or f"warcdex-{fingerprint(run.destination)}"
        self._brokers = first.brokers(run.access)
        self.group = Group(self._brokers, first.topic, group)
        self.commits = self.group.commits(len(partitions))
        self.shards = self._divided(run)
        """By partition."""
        self.settled: dict[Shard, bool] = {}
        """Those that the group says are done, and of which the ledger knows nothing.

        True for those that this destination got.
        """

    def _divided(self, run: Run) -> list[list[Shard]]:
        stored = run.outputs()
        if knows_only_others(self.partitions[0], run.folder):
            logger.warning(
                "The topic %s is not the one that was read earlier. It is read from its start, "
                "and what the other still held is not.",
                self.name,
            )
        hints = [
            Hints(
                [commit.offset, commit.whole] if (commit := self.commits.get(number)) else [],
                [found for name in stored if (found := offsets_in_name(name, partition))],
            )
            for number, partition in enumerate(self.partitions)
        ]
        divided = divide(self.partitions, hints, run.folder)
        for number, shards in enumerate(divided):
            noted = shards[-1].offsets.stop if shards else 0
            # Another batch may have looked a moment later than this one.
            if self.partitions[number].offsets.stop < noted and self._end_now(number) < noted:
                raise SetupError(
                    f"{self.partitions[number].source_file} now ends before offset {noted:,}, "
                    "which it had reached. Give a new `run_dir` and `redo` to read it as it is."
                )
        return divided

    def _end_now(self, partition: int) -> int:
        from indexer.servers.kafka.brokers import Admin

        return Admin(self._brokers).spans(self.name, [partition])[0].stop

    def find_settled(self, account: Account) -> None:
        by_others = False
        for number, commit in self.commits.items():
            for shard in self.shards[number]:
                if account.knows(shard) or shard.offsets.stop > commit.whole:
                    continue
                is_ours = commit.reader == _reader(account)
                by_others |= bool(commit.reader) and not is_ours
                if not commit.reader or (is_ours and account.has_file(shard) is not False):
                    self.settled[shard] = is_ours
        if by_others:
            logger.warning(
                "The group %s has read %s for another destination or with other settings, so this "
                "call reads it from its start.",
                *(self.group.name, self.name),
            )
        if self.settled:
            logger.warning(
                "The group %s has passed %s messages of %s that this run folder has not seen. "
                "They are left out; `redo` reads them.",
                *(self.group.name, f"{sum(len(s.offsets) for s in self.settled):,}", self.name),
            )

    def partly_removed(self) -> Iterator[Shard]:
        for partition, shards in zip(self.partitions, self.shards, strict=True):
            yield from (shard for shard in shards if shard.offsets.start < partition.offsets.start)

    def commit(self, account: Account) -> None:
        from indexer.sources.kafka.consumer_groups import Commit

        commits = {}
        for number, shards in enumerate(self.shards):
            offset = whole = 0
            for shard in shards:
                counts = account.counts_if_done(shard)
                if not counts and (shard not in self.settled or account.knows(shard)):
                    break
                if whole == offset and not (counts and counts.failed):
                    whole = shard.offsets.stop
                offset = shard.offsets.stop
            commit, known = Commit(offset, _reader(account), whole), self.commits.get(number)
            # If no shard is finished, commit offset 0 only to replace an offset of our own.
            if commit != known and (offset or (known and known.reader)):
                commits[number] = commit
        if commits:
            self.group.commit(commits)
            self.commits |= commits


def _reader(account: Account) -> str:
    return fingerprint(account.destination, account.settings)


class TopicsFollower(Follower):
    """Its shards are ranges, where those that were listed are whole partitions."""

    def __init__(self, listed: list[Shard], run: Run) -> None:
        self._topics = [_Topic(list(each), run) for _, each in groupby(listed, attrgetter("stamp"))]
        self._destination, self._next_commit, self._warned = run.destination, 0.0, False
        super().__init__([s for topic in self._topics for shards in topic.shards for s in shards])

    def begin(self, account: Account, batch: list[Shard], redo: bool) -> None:
        """Refuses what would do harm, and enters in the ledger what the groups know."""
        own = set(batch)
        for topic in self._topics:
            if topic.identity == account.destination:
                raise SetupError(f"{topic.name} is both input and output. Name another `topic`.")
            if not redo:
                topic.find_settled(account)
            for shard in filter(own.__contains__, topic.partly_removed()):
                is_done = not redo and (account.counts_if_done(shard) or shard in topic.settled)
                # To do a shard again replaces its file.
                if not is_done and account.has_file(shard):
                    raise SetupError(
                        f"The topic {topic.name} no longer has some pages of {self._destination}, "
                        "which reading it again would drop. Keep the earlier settings without "
                        f"`redo`, choose another `to`, or move {shard.name}.* out of there."
                    )
            account.record_done_elsewhere({s: by for s, by in topic.settled.items() if s in own})

    def on_shard_done(self, account: Account) -> None:
        # After a refusal, the run is not held up again before its end.
        if not self._warned and time.monotonic() >= self._next_commit:
            self.end(account)

    def end(self, account: Account) -> None:
        for topic in self._topics:
            try:
                topic.commit(account)
            except SetupError as error:
                if not self._warned:
                    logger.warning(
                        "The group %s did not get its offsets; the run folder has them. %s",
                        *(topic.group.name, error),
                    )
                self._warned = True
        self._next_commit = time.monotonic() + _COMMIT_SECONDS
