"""Commands that are caught half-way."""

import subprocess
import sys
from contextlib import contextmanager

import psutil

from tests.waiting import eventually

_HOLDING = """
import pathlib, time

passed = 0

def hold(documents):
    global passed
    passed += len(documents)
    while passed > {pages} and pathlib.Path(__file__).with_name("held").exists():
        time.sleep(0.02)
"""


class Hold:
    """Keeps a run from ending before the test has acted, however fast the run or slow the test.

    With `flags`, each worker process reads `after_pages` pages and then waits for `release`.
    """

    def __init__(self, folder, after_pages):
        enricher = folder / "holding.py"
        enricher.write_text(_HOLDING.format(pages=after_pages))
        self.flags = ("--enrich", f"{enricher}:hold")
        self._marker = folder / "held"
        self._marker.touch()

    def release(self):
        self._marker.unlink()


@contextmanager
def running_until(call, condition):
    """The command, once `condition()` holds. None of its processes may outlive it."""
    command = [sys.executable, "-m", "indexer", *map(str, call)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, start_new_session=True, **pipes) as process:
        try:
            eventually(lambda: condition() or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            family = process.children(recursive=True)
            yield process
            eventually(lambda: not any(map(_is_alive, family)), seconds=30)
        finally:
            if process.poll() is None:
                process.kill()


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def under_way(call, run_dir):
    """The command, once it has finished a shard."""
    return running_until(call, lambda: any(f.stat().st_size for f in run_dir.glob("ledger/*")))


def ended(process):
    stdout, stderr = process.communicate(timeout=300)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
