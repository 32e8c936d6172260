"""Compares what a destination holds with what the ledger says it was given."""

import logging
from collections import Counter

from indexer.run.folder import RunFolder
from indexer.run.ledger import Entry
from indexer.sinks.sink import CountingSink, Sink

logger = logging.getLogger(__name__)

_ID_BYTES = 16
_FILES_NAMED = 5


def reopen_short(folder: RunFolder, sink: Sink, entries: list[Entry]) -> list[Entry]:
    """Reopens the shards that have lost documents, and returns their entries."""
    given = {e.shard: e.counts.indexed for e in entries if e.counts and e.counts.indexed}
    entries = [entry for entry in entries if entry.shard in given]
    if not entries:
        return []
    if isinstance(sink, CountingSink):
        expected: Counter[str] = Counter()
        for entry in entries:
            expected[entry.file] += given[entry.shard]
        held = _by_file(sink.count_by_source(), expected)
        # A count also differs where another file has the same ids, so only the ids can tell.
        short = [
            entry
            for entry in entries
            if held[entry.file] != expected[entry.file]
            and _lacks_any(sink, folder.ids(entry.shard), given[entry.shard])
        ]
    else:
        short = [entry for entry in entries if not sink.holds(entry.shard)]
    folder.ledger.reopen(short)
    for file in list(dict.fromkeys(entry.file for entry in short))[:_FILES_NAMED]:
        logger.warning("The destination has lost documents of %s.", file)
    return short


def _by_file(counts: dict[str, int], files: Counter[str]) -> Counter[str]:
    """A member of a package counts for the package."""
    held: Counter[str] = Counter()
    for source, count in counts.items():
        while source not in files and "!" in source:
            source = source.rpartition("!")[0]
        held[source] += count
    return held


def _lacks_any(sink: CountingSink, ids: bytes, count: int) -> bool:
    return len(ids) < count * _ID_BYTES or sink.count_missing(ids) > 0
