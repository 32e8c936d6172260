"""How a call's results reach its summary, and how the call ends."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

from indexer.common.errors import (
    ClusterError,
    EnricherError,
    InputError,
    RefusedError,
    SetupError,
    SinkError,
    Stopped,
)
from indexer.document.counts import Counts, Summary, add_counts, counts_of, pages_in
from indexer.document.tally import Skip, Tally
from indexer.extract.selection import SELECTION_REASONS
from indexer.sinks.sink import Sink

logger = logging.getLogger(__name__)

Work = TypeVar("Work")
Result = TypeVar("Result", bound=Tally)

GO_ON = "Run the same command again to go on."
_PROBLEMS_SHOWN = 10
# With nothing read before them, so many unreadable inputs have one cause, such as a wrong address.
_HOPELESS_ERRORS = 200
# To go on through a long list would only prolong a server's throttling.
_REFUSALS_IN_A_ROW = 5


@contextmanager
def stopping_into(summary: Summary) -> Iterator[None]:
    """Turns what ends a call early, but lets it be resumed, into an error of its summary."""
    started = time.monotonic()
    try:
        yield
    except Stopped:
        summary.errors.append(f"Stopped on request. {GO_ON}")
    except (ClusterError, EnricherError) as error:
        summary.errors.append(f"{error} {GO_ON}")
    except SinkError as error:
        summary.errors.append(str(error))
    finally:
        summary.seconds = round(summary.seconds + time.monotonic() - started, 2)


def counted(
    outcomes: Iterable[tuple[Work, Result | InputError]],
    summary: Summary,
    on_refusal: Callable[[Work], None] = lambda work: None,
) -> Iterator[tuple[Work, Result]]:
    """Adds each outcome to the summary, and yields those that have a tally."""
    refusals, said = 0, set[str]()
    for work, result in outcomes:
        if isinstance(result, InputError):
            if isinstance(result, RefusedError):
                on_refusal(work)
            if str(result) in said:  # By another part of the same file.
                continue
            said.add(str(result))
            summary.errors.append(str(result))
            refusals += isinstance(result, RefusedError)
            if refusals == _REFUSALS_IN_A_ROW:
                raise ClusterError(
                    f"The run has stopped asking, since {refusals} downloads in a row were refused "
                    "or given up. If the server is throttling, wait, and lower `max_downloads`."
                )
            if len(summary.errors) == _HOPELESS_ERRORS and not summary.records:
                raise ClusterError(f"None of the first {_HOPELESS_ERRORS} inputs could be read.")
            continue
        refusals = 0
        room = max(0, _PROBLEMS_SHOWN - summary.damaged - summary.failed)
        for problem in islice(result.problems(), room):
            logger.warning("%s", problem)
        add_counts(summary, counts_of(result))
        yield work, result


def finish(sink: Sink, summary: Summary, complete: bool) -> None:
    try:
        sink.finish(complete)
    except (SinkError, SetupError) as error:
        # Otherwise it would only repeat the cause that stopped the run.
        if not summary.errors:
            summary.errors.append(str(error))


def too_many_failed(done: list[Counts], max_failed: float, run_dir: Path) -> list[str]:
    """Judges shards that were done earlier too, so that a second call does not look better."""
    failed = sum(counts.failed for counts in done)
    pages = sum(map(pages_in, done))
    if failed * 100 <= max_failed * pages:
        return []
    return [
        f"{failed:,} of {pages:,} pages failed, more than the {max_failed:g}% that `max_failed` "
        f"allows. The reasons are in {run_dir}/failures, and `warcdex retry` redoes those pages."
    ]


def no_page(done: list[Counts]) -> str:
    if any(reason not in tuple(Skip) for counts in done for reason in counts.skipped):
        return "The enrichers have dropped every page. Loosen them."
    if any(reason in SELECTION_REASONS for counts in done for reason in counts.skipped):
        return "The inputs hold no page that is selected. Loosen the selection."
    return "The inputs hold no page. `warcdex inspect` shows what they do hold."
