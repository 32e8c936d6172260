"""The topics among a run's inputs: which of their shards are to do, and how far they are done."""

import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Self

from indexer.common.errors import SetupError
from indexer.common.storage import fingerprint
from indexer.document.shard import Shard, offsets_in_name, shard_in_name
from indexer.run.options import RunOptions
from indexer.run.planning.batches import batch_of
from indexer.run.planning.plan import Plan
from indexer.run.reading.documents import access_for
from indexer.run.state.counts import Counts
from indexer.run.state.folder import RunFolder
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account
from indexer.run.targets import Target
from indexer.run.topics.ranges import Hints, divide, knows_only_others
from indexer.sinks.sink import FileSink, Sink
from indexer.sources.kafka.topics import Partition

logger = logging.getLogger(__name__)

_COMMIT_SECONDS = 5


class _Feed:
    """One topic."""

    def __init__(self, partitions: list[Shard], target: Target, options: RunOptions) -> None:
        from indexer.run.topics.consumer_groups import Group

        first = Partition.of(partitions[0])
        self.topic, self.identity, self.partitions = first.topic, partitions[0].stamp, partitions
        group = first.group or f"warcdex-{fingerprint(str(target))}"
        self._brokers = first.brokers(access_for(options))
        self.group = Group(self._brokers, first.topic, group)
        self.commits = self.group.commits(len(partitions))
        self.shards: list[list[Shard]] = []
        """By partition."""
        self.settled: dict[Shard, Entry] = {}
        """Those that the group says are done, and of which the ledger knows nothing."""

    def divide(self, stored: list[str], run_dir: Path) -> None:
        """`stored` has the names of the shards that have files in the destination."""
        if knows_only_others(self.partitions[0], run_dir):
            logger.warning(
                "The topic %s is not the one that was read earlier. It is read from its start, "
                "and what the other still held is not.",
                self.topic,
            )
        hints = [
            Hints(
                [commit.offset, commit.whole] if (commit := self.commits.get(number)) else [],
                [found for name in stored if (found := offsets_in_name(name, partition))],
            )
            for number, partition in enumerate(self.partitions)
        ]
        self.shards = divide(self.partitions, hints, run_dir)
        for number, shards in enumerate(self.shards):
            noted = shards[-1].offsets.stop if shards else 0
            # Another batch may have looked a moment later than this one.
            if self.partitions[number].offsets.stop < noted and self._end_now(number) < noted:
                raise SetupError(
                    f"{self.partitions[number].source_file} now ends before offset {noted:,}, "
                    "which it had reached. Give a new `run_dir` and `redo` to read it as it is."
                )

    def _end_now(self, partition: int) -> int:
        from indexer.servers.kafka.brokers import Admin

        return Admin(self._brokers).spans(self.topic, [partition])[0].stop

    def find_settled(self, account: Account, sink: Sink) -> None:
        by_others = False
        for number, commit in self.commits.items():
            for shard in self.shards[number]:
                if account.entry(shard) or shard.offsets.stop > commit.whole:
                    continue
                is_ours = commit.reader == _reader(account)
                by_others |= bool(commit.reader) and not is_ours
                if not commit.reader or (is_ours and sink.holds(shard.name)):
                    place = shard.name, shard.source_file, shard.key
                    outputs = [shard.name] if is_ours else []
                    self.settled[shard] = Entry(
                        *place, account.destination, account.settings, Counts(), retried=outputs
                    )
        if by_others:
            logger.warning(
                "The group %s has read %s for another destination or with other settings, so this "
                "call reads it from its start.",
                *(self.group.name, self.topic),
            )
        if self.settled:
            logger.warning(
                "The group %s has passed %s messages of %s that this run folder has not seen. "
                "They are left out; `redo` reads them.",
                *(self.group.name, f"{sum(len(s.offsets) for s in self.settled):,}", self.topic),
            )

    def partly_removed(self) -> Iterator[Shard]:
        for partition, shards in zip(self.partitions, self.shards, strict=True):
            yield from (shard for shard in shards if shard.offsets.start < partition.offsets.start)

    def commit(self, account: Account) -> None:
        from indexer.run.topics.consumer_groups import Commit

        commits = {}
        for number, shards in enumerate(self.shards):
            offset = whole = 0
            for shard in shards:
                counts = account.counts_if_done(shard)
                if not counts and (shard not in self.settled or account.entry(shard)):
                    break
                if whole == offset and not (counts and counts.failed):
                    whole = shard.offsets.stop
                offset = shard.offsets.stop
            commit, known = Commit(offset, _reader(account), whole), self.commits.get(number)
            # With nothing done, only an earlier word of ours is taken back.
            if commit != known and (offset or (known and known.reader)):
                commits[number] = commit
        if commits:
            self.group.commit(commits)
            self.commits |= commits


def _reader(account: Account) -> str:
    return fingerprint(account.destination, account.settings)


class Feeds:
    """Without a topic, it does nothing."""

    def __init__(self, plan: Plan, feeds: list[_Feed]) -> None:
        self.plan, self._feeds = plan, feeds
        """The plan has each partition's shards in place of the partition."""
        self._next_commit, self._warned = 0.0, False

    @classmethod
    def open(
        cls, plan: Plan, target: Target, sink: Sink, options: RunOptions, folder: RunFolder
    ) -> Self:
        partitions = groupby((s for s in plan.corpus if s.is_of_topic), attrgetter("stamp"))
        feeds = [_Feed(list(each), target, options) for _, each in partitions]
        if not feeds:
            return cls(plan, [])
        corpus = [shard for shard in plan.corpus if not shard.is_of_topic]
        stored = list(map(shard_in_name, sink.outputs())) if isinstance(sink, FileSink) else []
        for feed in feeds:
            feed.divide(stored, folder.path)
            corpus += (shard for shards in feed.shards for shard in shards)
        shards = corpus
        if options.batch_num:
            shards = batch_of(corpus, options.partitions, options.batches, options.batch_num)
        return cls(replace(plan, shards=shards, corpus=corpus), feeds)

    def __bool__(self) -> bool:
        return bool(self._feeds)

    def begin(self, account: Account, target: Target, sink: Sink, redo: bool) -> None:
        """Refuses what would do harm, and enters in the ledger what the groups know."""
        own = set(self.plan.shards)
        for feed in self._feeds:
            if feed.identity == account.destination:
                raise SetupError(f"{feed.topic} is both input and output. Name another `topic`.")
            if not redo:
                feed.find_settled(account, sink)
            if account.files:
                for shard in filter(own.__contains__, feed.partly_removed()):
                    is_done = not redo and (account.counts_if_done(shard) or shard in feed.settled)
                    # To do a shard again replaces its file.
                    if not is_done and sink.holds(shard.name):
                        raise SetupError(
                            f"The topic {feed.topic} no longer has some pages of {target}, which "
                            "reading it again would drop. Keep the earlier settings without "
                            f"`redo`, choose another `to`, or move {shard.name}.* out of there."
                        )
            account.folder.ledger.append(e for shard, e in feed.settled.items() if shard in own)

    def advance(self, account: Account) -> None:
        # After a refusal, the run is not held up again before its end.
        if not self._warned and time.monotonic() >= self._next_commit:
            self._commit(account)

    def end(self, account: Account) -> None:
        if self._feeds:
            self._commit(account)

    def _commit(self, account: Account) -> None:
        for feed in self._feeds:
            try:
                feed.commit(account)
            except SetupError as error:
                if not self._warned:
                    logger.warning(
                        "The group %s did not get its offsets; the run folder has them. %s",
                        *(feed.group.name, error),
                    )
                self._warned = True
        self._next_commit = time.monotonic() + _COMMIT_SECONDS
