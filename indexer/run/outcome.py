"""How a call's results reach its summary, and how the call ends."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

from indexer.document.errors import (
    ClusterError,
    EnricherError,
    InputError,
    SetupError,
    SinkError,
    Stopped,
)
from indexer.document.tally import Tally
from indexer.run.counts import Counts, Summary, add_counts, counts_of, pages_in
from indexer.sinks.sink import Sink

logger = logging.getLogger(__name__)

Work = TypeVar("Work")

GO_ON = "Run the same command again to go on."
_PROBLEMS_SHOWN = 10
# With nothing read before them, so many unreadable inputs have one cause, such as a wrong address.
_HOPELESS_ERRORS = 200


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
    except OSError as error:
        raise SetupError(
            f"Cannot use {error.filename or 'the run folder'}: {error.strerror or error}. The run "
            "and scratch folders need free space, and every worker must reach the scratch folder."
        ) from error
    finally:
        summary.seconds = round(summary.seconds + time.monotonic() - started, 2)


def counted(
    outcomes: Iterable[tuple[Work, Tally | InputError]], summary: Summary
) -> Iterator[tuple[Work, Tally]]:
    """Adds each outcome to the summary, and yields those that have a tally."""
    for work, result in outcomes:
        if isinstance(result, InputError):
            summary.errors.append(str(result))
            if len(summary.errors) == _HOPELESS_ERRORS and not summary.records:
                raise ClusterError(f"None of the first {_HOPELESS_ERRORS} inputs could be read.")
            continue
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
        f"{failed:,} of {pages:,} pages failed, more than the {max_failed:g}% that --max-failed "
        f"allows. The reasons are in {run_dir}/failures, and `warcdex retry` redoes those pages."
    ]
