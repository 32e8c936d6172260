"""Compares what a destination holds with what the ledger says it was given."""

import logging
from collections import Counter
from functools import cache

from indexer.run.state.history import History
from indexer.run.state.known import Known, accounts_of
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account
from indexer.run.upkeep.endings import ended_pages
from indexer.run.upkeep.id_sets import packed_uuids
from indexer.run.upkeep.takedowns import taken_down
from indexer.sinks.destination import Destination
from indexer.sinks.item import distinct_uuids
from indexer.sinks.sink import CountingSink, Sink

logger = logging.getLogger(__name__)

_FILES_NAMED = 5


def verify(history: History, sink: Sink) -> int:
    """Reopens the shards of a run that have lost documents. Returns their number."""
    folder, identity = history.folder, history.latest.destination
    entries = folder.ledger.entries(identity)
    if sink.attach() == identity:
        return len(reopen_short(history.account, history.destination, sink, entries))
    folder.ledger.reopen(done := [entry for entry in entries if entry.counts and entry.key])
    return len(done)


def reopen_short(
    account: Account, destination: Destination, sink: Sink, entries: list[Entry]
) -> list[Entry]:
    """Reopens the shards that have lost documents, and returns their entries."""
    folder = account.folder
    done = [(entry, entry.counts.indexed) for entry in entries if entry.counts]
    short = (
        _short_in_index(account, destination, sink.counter, done) if sink.counter and done else []
    )
    if files := sink.files:
        short = [entry for entry, _ in done if not all(map(files.holds, entry.outputs))]
    folder.ledger.reopen(short)
    for file in list(dict.fromkeys(entry.file for entry in short))[:_FILES_NAMED]:
        logger.warning("The destination has lost documents of %s.", file)
    return short


def _short_in_index(
    account: Account, destination: Destination, sink: CountingSink, done: list[tuple[Entry, int]]
) -> list[Entry]:
    folder, upkeep = account.folder, sink.upkeep
    assert upkeep
    takedowns = cache(sink.takedowns)
    ended = cache(lambda: ended_pages(accounts_of(account, destination)))

    def has_lost(entry: Entry) -> bool:
        absent = set(upkeep.absent(distinct_uuids(folder.ids(entry.shard))))
        if absent and takedowns():
            absent -= taken_down(Known(account, entry), takedowns(), upkeep)
        return bool(absent) and not ended().holds(packed_uuids(absent)).all()

    expected: Counter[str] = Counter()
    for entry, indexed in done:
        # A capture that took an older one's place is among the ids, and not counted as indexed.
        expected[entry.file] += max(indexed, folder.count_ids(entry.shard))
    held = _by_file(sink.count_by_source(), expected)
    # A count also differs where another file has the same ids, so only the ids can tell.
    return [
        entry
        for entry, indexed in done
        if held[entry.file] != expected[entry.file]
        and (folder.count_ids(entry.shard) < indexed or has_lost(entry))
    ]


def _by_file(counts: dict[str, int], files: Counter[str]) -> Counter[str]:
    """A member of a package counts for the package."""
    held: Counter[str] = Counter()
    for source, count in counts.items():
        while source not in files and "!" in source:
            source = source.rpartition("!")[0]
        held[source] += count
    return held
