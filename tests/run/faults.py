"""An export whose workers fail on certain pages, as a parser with a bug would."""

import ctypes
import os
import re
import signal
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from indexer.extract import pages
from indexer.run.driver import run
from indexer.run.planning.plan import make_plan
from indexer.sinks.files.sink import ExportSink
from indexer.sources import reading
from tests.run.failing_sink import ExportThrough

HOARD = []


def once(marker, action):
    if not marker.exists():
        marker.touch()
        action()


FAULTS = {
    "segfault": lambda marker: ctypes.string_at(1),
    "hang with the GIL": lambda marker: re.match(r"(a+)+$", "a" * 99 + "b"),
    "memory": lambda marker: (HOARD.append(b"x" * 2**29), time.sleep(30)),
    "exception": lambda marker: 1 / 0,
    "killed once": lambda marker: once(marker, lambda: os.kill(os.getpid(), signal.SIGKILL)),
    "worker killed": lambda marker: once(
        marker, lambda: (os.kill(os.getppid(), signal.SIGKILL), time.sleep(30))
    ),
    "leak": lambda marker: HOARD.append(b"x" * 60 * 2**20),
}


@dataclass(frozen=True)
class FaultyExport(ExportSink):
    faults: dict = None
    """By page id. The fault "reader" strikes before extraction, and "slow sink" after it."""

    @contextmanager
    def open(self, name, tally):
        content, to_capture = pages._content, reading.to_capture

        def faulty_content(capture, extraction):
            if fault := FAULTS.get(self.faults.get(capture.id)):
                fault(Path(self.folder, capture.id))
            return content(capture, extraction)

        def faulty_capture(record):
            assert self.faults.get(record.page_id) != "reader", "a bug in the reader"
            return to_capture(record)

        pages._content, reading.to_capture = faulty_content, faulty_capture
        with super().open(name, tally) as write:

            def write_and_tell(document):
                time.sleep(2 * (self.faults.get(document.id) == "slow sink"))
                document.keywords = [str(os.getpid())]
                write(document)

            yield write_and_tell
        pages._content, reading.to_capture = content, to_capture


def export_with_faults(crawl, out, faults, options):
    sink = FaultyExport(out, faults=faults)
    return run(make_plan(crawl, options), ExportThrough(to=out, sink=sink), options, None)
