"""Shows a run's progress: a bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar

from indexer.cli.output.console import show_notice
from indexer.cli.stopping import stoppable
from indexer.cluster.progress import OnProgress, Progress

_LINE_SECONDS = 10


class _Pace:
    """Words for the speed of the current stage, and the time that is left."""

    def __init__(self) -> None:
        self._stage, self._started = "", 0.0

    def describe(self, progress: Progress) -> str:
        if progress.stage != self._stage:
            self._stage, self._started = progress.stage, time.monotonic()
        seconds = time.monotonic() - self._started
        if not (progress.bytes_done and seconds):
            return ""
        left = timedelta(seconds=round(seconds * (progress.bytes_total / progress.bytes_done - 1)))
        if progress.pages is None:
            return f"{left} left"
        return f"{progress.pages:,} pages, {progress.pages / seconds:,.0f} pages/s, {left} left"


@contextmanager
def progress_display() -> Iterator[OnProgress]:
    """Encloses a run, which Ctrl-C and SIGTERM then stop in good order."""
    console = Console(stderr=True)
    on_terminal = sys.stderr.isatty() and not console.is_dumb_terminal
    with stoppable(), _bar(console) if on_terminal else nullcontext(_lines()) as show:
        yield show


@contextmanager
def _bar(console: Console) -> Iterator[OnProgress]:
    columns = TextColumn("{task.description}"), BarColumn(20), TaskProgressColumn()
    pace = _Pace()
    with Bar(*columns, "{task.fields[pace]}", console=console, transient=True) as bar:
        task = bar.add_task("", visible=False, pace="")

        def show(progress: Progress) -> None:
            bar.update(
                task,
                description=progress.stage,
                completed=progress.bytes_done,
                total=progress.bytes_total,
                visible=True,
                pace=pace.describe(progress),
            )

        yield show


def _lines() -> OnProgress:
    pace, due = _Pace(), time.monotonic() + _LINE_SECONDS

    def show(progress: Progress) -> None:
        nonlocal due
        words = pace.describe(progress)
        last = progress.pages and progress.bytes_done == progress.bytes_total
        if words and (last or time.monotonic() >= due):
            due = time.monotonic() + _LINE_SECONDS
            percent = 100 * progress.bytes_done // progress.bytes_total
            show_notice(f"{progress.stage}: {percent}%, {words}")

    return show
