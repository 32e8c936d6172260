"""What a run did, in numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from indexer.document.tally import Skip, Tally


@dataclass(kw_only=True)
class Counts:
    """records = indexed + skipped + failed."""

    records: int = 0
    indexed: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    failed: int = 0
    replaced: int = 0
    """Of `indexed`, the writes that took the place of a document with the same id."""
    damaged: int = 0
    """Flaws in the archives, whether or not they cost a record."""
    matched: dict[str, int] = field(default_factory=dict)
    """Pages that got a signal, by kind of side file."""
    cached: int = 0
    """Answers of enrichers that came from the cache."""


@dataclass(kw_only=True)
class Summary(Counts):
    """The counts are of this call alone; shards that were found done add nothing to them."""

    updated: int = 0
    """Documents that have got other signals, and nothing else."""
    taken_away: int = 0
    """Documents that the inputs no longer give."""
    shards_done: int = 0
    shards_resumed: int = 0
    shards_left: int = 0
    files_passed_over: int = 0
    seconds: float = 0.0
    run_dir: str = ""
    errors: list[str] = field(default_factory=list)
    """Why the run is not complete. Empty if it is."""


def counts_of(tally: Tally) -> Counts:
    return Counts(
        records=tally.records,
        indexed=tally.indexed,
        skipped=dict(tally.skipped),
        failed=len(tally.failures),
        replaced=tally.replaced,
        damaged=len(tally.damage),
        matched=dict(tally.matched),
        cached=tally.cached,
    )


def add_counts(total: Counts, counts: Counts, sign: int = 1) -> None:
    for name, value in vars(counts).items():
        own = getattr(total, name)
        if isinstance(value, dict):
            for reason, number in value.items():
                own[reason] = own.get(reason, 0) + sign * number
        else:
            setattr(total, name, own + sign * value)
    total.skipped = {reason: number for reason, number in total.skipped.items() if number}


def sum_of(added: Iterable[Counts | None], less: Iterable[Counts | None] = ()) -> Counts:
    total = Counts()
    for sign, each in ((1, added), (-1, less)):
        for counts in filter(None, each):
            add_counts(total, counts, sign)
    return total


def pages_in(counts: Counts) -> int:
    """Those that reached the sink, or were meant to."""
    held_otherwise = sum(
        counts.skipped.get(reason, 0) for reason in (Skip.SUPERSEDED, Skip.ARCHIVE_COPY)
    )
    return counts.indexed + counts.failed + held_otherwise
