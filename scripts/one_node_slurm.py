#!/usr/bin/env python3
"""Run a one-node Slurm for the tests, until standard input closes or Ctrl-C is pressed.

    apt-get install slurm-wlm munge
    scripts/one_node_slurm.py

It prints the value for SLURM_CONF once it takes jobs. Its key, settings and state lie in a
temporary folder. Slurm can be told to listen only on the address of the machine's name, so it is
on loopback where that name is.
"""

import getpass
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from machines.slurm import configure, daemon_command
from ports import free_port

# More than the machine may have, so that several jobs run at once.
NODE = "NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000"


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


@contextmanager
def daemon(folder: Path, name: str) -> Iterator[subprocess.Popen[bytes]]:
    with (folder / f"{name}.log").open("wb") as log:
        process = subprocess.Popen(
            daemon_command(name, folder), stdout=log, stderr=log, cwd=folder, start_new_session=True
        )
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def cancel_jobs() -> None:
    output_of("scancel", f"--user={getpass.getuser()}")
    deadline = time.monotonic() + 40
    while output_of("squeue", "--noheader") and time.monotonic() < deadline:
        time.sleep(0.3)


def start(folder: Path, stack: ExitStack) -> None:
    host = socket.gethostname().partition(".")[0]
    ports = f"SlurmctldPort={free_port()}", f"SlurmdPort={free_port()}"
    os.environ["SLURM_CONF"] = str(configure(folder, f"{host}(127.0.0.1)", {host: NODE}, *ports))
    processes = [stack.enter_context(daemon(folder, "munged"))]
    deadline = time.monotonic() + 60

    def pause() -> None:
        if time.monotonic() > deadline or any(one.poll() is not None for one in processes):
            logs = "".join(log.read_text() for log in folder.glob("*.log"))
            sys.exit(f"{logs}Slurm did not start; its logs are above.")
        time.sleep(0.2)

    while not (folder / "munge.socket").exists():
        pause()
    processes += [stack.enter_context(daemon(folder, one)) for one in ("slurmctld", "slurmd")]
    while output_of("sinfo", "--noheader", "--format=%t") != "idle":
        pause()
    stack.callback(cancel_jobs)


def main() -> None:
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        start(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-"))), stack)
        print(os.environ["SLURM_CONF"], flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
