"""What takedowns mean for finished shards."""

from indexer.common.takedowns import Takedowns
from indexer.document.shard import Shard
from indexer.document.tally import Skip
from indexer.passes.captures.rows import Kind
from indexer.run.state.known import Known
from indexer.run.state.resume import Account
from indexer.sinks.sink import Sink
from indexer.sinks.upkeep import Upkeep


def taken_down(known: Known, takedowns: Takedowns, upkeep: Upkeep) -> set[str]:
    """The UUIDs of its pages that the rules cover."""
    return {page.uuid for page in known.pages(upkeep) if takedowns.covers(page.url)}


def reopen_after_lifts(account: Account, shards: list[Shard], sink: Sink) -> None:
    """The shards that have left out pages which no rule covers any more."""
    # Under any settings, since a shard that only gets new signals is not read again.
    known = [Known(account, e) for e in map(account.entry, shards) if e and e.counts]
    if affected := [each for each in known if Skip.REMOVED in each.counts.skipped]:
        covers = sink.takedowns().covers
        lifted = [each.entry for each in affected if not all(map(covers, each.rows(Kind.REMOVED)))]
        account.folder.ledger.reopen(lifted)
