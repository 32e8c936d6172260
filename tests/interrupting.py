"""Commands that are caught half-way."""

import subprocess
import sys
import time
from contextlib import contextmanager

import psutil


@contextmanager
def under_way(call, run_dir):
    """The command, once it has finished a shard."""
    command = [sys.executable, "-m", "indexer", *map(str, call)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, start_new_session=True, **pipes) as process:
        try:
            while not any(path.stat().st_size for path in run_dir.glob("ledger/*")):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            family = process.children(recursive=True)
            yield process
            _, alive = psutil.wait_procs(family, timeout=30)
            assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
        finally:
            if process.poll() is None:
                process.kill()


def ended(process):
    stdout, stderr = process.communicate(timeout=60)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
