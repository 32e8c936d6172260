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
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ports import free_port

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"
SETTINGS = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
ReturnToService=2
# More than the machine may have, so that several jobs run at once.
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000
PartitionName=main Nodes=ALL Default=YES MaxTime=2-00:00:00
PartitionName=short Nodes=ALL MaxTime=10
"""


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


@contextmanager
def daemon(folder: Path, name: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    program = shutil.which(name, path=SEARCH_PATH)
    if not program:
        sys.exit(f"{name} is missing. Install Debian's slurm-wlm and munge.")
    with (folder / f"{name}.log").open("wb") as log:
        process = subprocess.Popen(
            [program, *arguments], stdout=log, stderr=log, cwd=folder, start_new_session=True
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
    folder.chmod(0o755)  # munged wants everyone to reach its socket.
    for name in ("state", "spool"):
        (folder / name).mkdir()
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(secrets.token_bytes(128))
    settings = SETTINGS.format(
        host=socket.gethostname().partition(".")[0],
        user=getpass.getuser(),
        folder=folder,
        controller_port=free_port(),
        node_port=free_port(),
    )
    (folder / "slurm.conf").write_text(settings)
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    munge = daemon(folder, "munged", "--foreground", f"--socket={folder}/munge.socket", *files)
    processes = [stack.enter_context(munge)]
    deadline = time.monotonic() + 60

    def pause() -> None:
        if time.monotonic() > deadline or any(one.poll() is not None for one in processes):
            logs = "".join(log.read_text() for log in folder.glob("*.log"))
            sys.exit(f"{logs}Slurm did not start; its logs are above.")
        time.sleep(0.2)

    while not (folder / "munge.socket").exists():
        pause()
    processes += [stack.enter_context(daemon(folder, one, "-D")) for one in ("slurmctld", "slurmd")]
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
