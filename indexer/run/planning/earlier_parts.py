"""A run keeps a file's division, so that what is finished stays so and batches keep their shards.

An earlier release divided fewer kinds of files, and a remote file's division depends on its server
and on the cache.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from indexer.common.storage import fingerprint
from indexer.document.shard import Part, Shard
from indexer.run.options import RunOptions
from indexer.run.planning.batches import batch_of
from indexer.run.planning.plan import Plan
from indexer.run.planning.surveys import Surveys
from indexer.run.state.call_records import Call, read_calls, read_corpus
from indexer.run.state.folder import RunFolder
from indexer.sources.splitting import is_large


def divided_as_before(plan: Plan, folder: RunFolder, options: RunOptions) -> Plan:
    if not options.redo or options.batch_num:
        plan = _with_earlier_parts(plan, folder, options)
    if options.redo:  # A file may have changed, and yet have its size and its time.
        Surveys(folder.path).discard(plan.shards)
    return plan


def _with_earlier_parts(plan: Plan, folder: RunFolder, options: RunOptions) -> Plan:
    # With a ledger of its own, since the call must not read its own before it has its claims.
    if not (earlier := dict(_other_divisions(plan.corpus, RunFolder(folder.path)))):
        return plan
    corpus: list[Shard] = []
    for _, (first, *rest) in groupby(plan.corpus, attrgetter("path")):
        parts = earlier.get(first.whole.key) if is_large(first) else None
        corpus += [replace(first, part=part) for part in parts] if parts else [first, *rest]
    shards = corpus
    if options.batch_num:
        shards = batch_of(corpus, options.partitions, options.batches, options.batch_num)
    return replace(plan, shards=shards, corpus=corpus)


def _other_divisions(
    corpus: list[Shard], folder: RunFolder
) -> Iterator[tuple[str, list[Part | None]]]:
    """By the latest call that had the file."""
    calls = read_calls(folder.path) if any(map(is_large, corpus)) else []
    if not calls or calls[-1].corpus == fingerprint([shard.key for shard in corpus]):
        return
    unseen, read = _large_files(corpus), set[str]()
    for call in reversed(calls):
        if call.corpus in read or not unseen:
            continue
        read.add(call.corpus)
        for key, then in _large_files(read_corpus(folder.path, call)).items():
            now, parts = unseen.pop(key, None), [shard.part for shard in then]
            if now and parts != [shard.part for shard in now] and _is_binding(call, then, folder):
                yield key, parts


def _large_files(corpus: list[Shard]) -> dict[str, list[Shard]]:
    """The shards of each, by the key of the whole."""
    files = (list(own) for _, own in groupby(filter(is_large, corpus), attrgetter("path")))
    return {shards[0].whole.key: shards for shards in files}


def _is_binding(call: Call, shards: list[Shard], folder: RunFolder) -> bool:
    """A batch has taken its share by that count of shards, even if it had none of these."""
    entries = ((folder.ledger.latest(call.destination, s.name), s.key) for s in shards)
    return bool(call.options.get("batch_num")) or any(
        entry and entry.key == key and not entry.trial for entry, key in entries
    )
