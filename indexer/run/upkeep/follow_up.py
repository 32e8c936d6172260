"""The steps after a call's shards are loaded. They go by the ledger, and so resume from it.

A batch resolves its own revisits. The call that leaves no shard undone also sees to all others,
those of earlier inputs too, and takes away the pages that have ended.
"""

import logging
from collections.abc import Collection
from itertools import chain

from indexer.document.counts import Summary
from indexer.document.tally import Skip
from indexer.run.execution import Execution
from indexer.run.replacing.predecessors import predecessors
from indexer.run.state.claims import claimed
from indexer.run.state.folder import OF_REVISITS
from indexer.run.state.known import Known, accounts_of
from indexer.run.state.ledger import Entry
from indexer.run.upkeep.endings import end_pages, prune, with_endings_due
from indexer.run.upkeep.former import files_with_former, take_away
from indexer.run.upkeep.revisits import Revisits

logger = logging.getLogger(__name__)


def follow_up(execution: Execution, summary: Summary, again: Collection[str] = ()) -> None:
    """The revisits of the shards that `again` names start over."""
    account, plan, options = execution.account, execution.plan, execution.options
    if options.limit is not None:
        if waiting := summary.skipped.pop(Skip.ORIGINAL_MISSING, 0):
            summary.skipped[Skip.LIMIT.value] = summary.skipped.get(Skip.LIMIT, 0) + waiting
            logger.info("A trial does not resolve revisits.")
        return
    known, own = _known(execution), {shard.name for shard in plan.shards}
    is_complete = all(map(account.counts_if_done, plan.corpus))
    is_last = is_complete or len(plan.shards) == len(plan.corpus)
    claims = execution.destination.claims_dir(account.folder.path)
    if names := {k.entry.shard for k in _with_revisits(known) if is_last or k.entry.shard in own}:
        with claimed(claims, (name + OF_REVISITS for name in names)):
            listed = [each for each in _known(execution) if each.has_list]
            shards = [each for each in _with_revisits(listed) if each.entry.shard in names]
            Revisits(execution, listed, summary, again).resolve(shards)
        known = _known(execution)
    if (files := files_with_former(account, plan.corpus)) and (upkeep := execution.upkeep):
        with claimed(claims, (f"{file}.former" for file in files)):
            resolved = {file: shards for file, shards in files.items() if not _is_due(shards)}
            summary.taken_away += take_away(resolved, known, upkeep)
    if is_last and with_endings_due([k.entry for k in known]) and (upkeep := execution.upkeep):
        summary.taken_away += end_pages(account, known, upkeep)
    if options.prune and is_complete and (upkeep := execution.upkeep):
        names = {shard.name for shard in plan.corpus}
        summary.taken_away += prune(account, [k for k in known if k.entry.shard in names], upkeep)


def is_follow_up_due(entries: list[Entry]) -> bool:
    return any(map(_has_untried_revisits, entries)) or bool(with_endings_due(entries))


def _has_untried_revisits(entry: Entry) -> bool:
    return bool(entry.counts and entry.listed and entry.listed.revisits and not entry.resolved)


def _is_due(shards: list[Known]) -> bool:
    return any(_has_untried_revisits(each.entry) for each in shards)


def _with_revisits(known: list[Known]) -> list[Known]:
    return [k for k in known if k.figures.revisits and k.entry.counts and not k.entry.is_copy]


def _known(execution: Execution) -> list[Known]:
    """As the ledgers are now. The inputs of this call come last."""
    account, corpus = execution.account, execution.plan.corpus
    account.refresh()
    names, earlier = {shard.name for shard in corpus}, []
    for each in accounts_of(account, execution.destination):
        replaced = {e.shard for e in chain.from_iterable(predecessors(each, corpus).values())}
        entries = each.folder.ledger.entries(each.destination)
        earlier += [Known(each, e) for e in entries if e.key and e.shard not in replaced]
    latest = {each.entry.shard: each for each in sorted(earlier, key=lambda k: k.entry.started)}
    own = [Known(account, entry) for entry in map(account.entry, corpus) if entry and entry.key]
    return [*(each for name, each in latest.items() if name not in names), *own]
