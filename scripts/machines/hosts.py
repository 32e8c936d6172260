"""A host: its own network, processes and name, and only the folders that it is given.

Its namespaces have no names, and last as long as its first process. That one ends when its
standard input closes, so nothing is left of a host however this program ends.
"""

import ctypes
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from .waiting import PATIENCE, Failure, Result

REPOSITORY = Path(__file__).resolve().parents[2]
SEARCH_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/sys")
_PYTHON = (Path(sys.base_prefix), Path(sys.prefix))
_PROJECT = [REPOSITORY / name for name in ("indexer", "templates", "scripts")]
_NEW = ("--net", "--mount", "--uts", "--ipc", "--pid")


class Host:
    def __init__(
        self,
        name: str,
        root: Path,
        names: Path,
        reads: Iterable[Path] = (),
        writes: Iterable[Path] = (),
    ) -> None:
        """`root` is its disk, which outlasts it. `names` becomes its /etc/hosts."""
        self.name, self.root = name, root
        self._started: list[subprocess.Popen[bytes]] = []
        for folder, mode in (("tmp", 0o1777), ("root", 0o700), ("run", 0o755), ("proc", 0o555)):
            (root / folder).mkdir(parents=True, exist_ok=True)
            (root / folder).chmod(mode)
        system = [path for path in map(Path, _SYSTEM) if path.exists()]
        steps: list[tuple[object, ...]] = [("mount", "--bind", root, root)]
        for option, paths in (
            ("bind,ro", [*system, *_PYTHON, *_PROJECT, *reads]),
            ("bind", writes),
            ("rbind", [Path("/dev")]),
        ):
            for path in paths:
                self.path(path).mkdir(parents=True, exist_ok=True)
                steps.append(("mount", "-n", "-o", option, path, self.path(path)))
        steps += [
            ("mount", "--bind", names, root / "etc/hosts"),
            ("mount", "-t", "proc", "proc", root / "proc"),
            ("hostname", name),
            ("ip", "link", "set", "lo", "up"),
            ("cd", root),
            ("pivot_root", ".", "."),
            ("umount", "--lazy", "."),
            ("echo", "ready"),
            # A first process inherits the orphans, and must let them go.
            ("exec", "env", "--ignore-signal=CHLD", "cat"),
        ]
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        self._holder = subprocess.Popen(
            ["unshare", *_NEW, "--propagation=private", "--kill-child", "sh", "-ec", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": SEARCH_PATH},
            start_new_session=True,
        )
        assert self._holder.stdout
        with self._holder.stdout as said:
            if not said.readline():
                self.end()
                raise Failure(f"The host {name} could not be made; the cause is above.")
        self.pid = psutil.Process(self._holder.pid).children()[0].pid

    @property
    def is_up(self) -> bool:
        return self._holder.poll() is None

    def path(self, inside: Path | str) -> Path:
        """Where a file of its own disk is, seen from outside."""
        return self.root / Path(inside).relative_to("/")

    def start(
        self, *command: object, log: Path, output: Path | None = None, env: Mapping[str, str] = {}
    ) -> subprocess.Popen[bytes]:
        with log.open("ab") as errors, (output or log).open("ab") as results:
            process = subprocess.Popen(
                self._entering(command),
                stdin=subprocess.DEVNULL,
                stdout=results,
                stderr=errors,
                env=_environment(env),
                start_new_session=True,
            )
        self._started.append(process)
        return process

    def run(self, *command: object, env: Mapping[str, str] = {}, check: bool = True) -> str:
        done = subprocess.run(
            self._entering(command),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=_environment(env),
            timeout=PATIENCE,
        )
        if check and done.returncode:
            raise Failure(f"{command} failed on {self.name}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def _entering(self, command: Iterable[object]) -> list[str]:
        if not self.is_up:  # Its process id may be another's by now.
            raise Failure(f"The host {self.name} is down.")
        return ["nsenter", f"--target={self.pid}", *_NEW, *map(str, command)]

    def on_its_network(self, call: Callable[[], Result]) -> Result:
        """On a thread of its own, which alone changes its namespace."""

        def enter_and_call() -> Result:
            with Path(f"/proc/{self.pid}/ns/net").open() as namespace:
                if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
                    raise Failure(f"Cannot enter {self.name}: {os.strerror(ctypes.get_errno())}")
            return call()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter_and_call).result()

    def processes(self, word: str) -> list[psutil.Process]:
        """Those that were started on it, and their descendants, with `word` in their command."""
        found = []
        for pid in (self.pid, *(each.pid for each in self._started if each.poll() is None)):
            for process in psutil.Process(pid).children(recursive=True):
                with suppress(psutil.Error):
                    found += [process] if word in " ".join(process.cmdline()) else []
        return found

    def resent_segments(self) -> int:
        lines = Path(f"/proc/{self.pid}/net/snmp").read_text().splitlines()
        names, values = (line.split() for line in lines if line.startswith("Tcp:"))
        return int(values[names.index("RetransSegs")])

    def end(self) -> None:
        """The kernel kills all its processes."""
        assert self._holder.stdin
        self._holder.stdin.close()
        for process in (self._holder, *self._started):
            process.wait(PATIENCE)


def _environment(more: Mapping[str, str]) -> dict[str, str]:
    return {"PATH": SEARCH_PATH, "HOME": "/root", "LC_ALL": "C.UTF-8", **more}
