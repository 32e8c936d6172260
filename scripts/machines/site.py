"""The hosts, and the folders that each of them sees."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer.servers.local_node.paths import make_programs_dir

from .hosts import Host
from .network import Network

WORKERS = ("worker1", "worker2", "worker3")
SEARCH_NODES = ("search1", "search2", "search3")
COMPUTE_NODES = ("node1", "node2", "node3")
_NAMES = ("head", "scheduler", *WORKERS, *SEARCH_NODES, *COMPUTE_NODES)
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate(_NAMES, 1)}


class Site:
    """Commands run on `head`. A host starts when it is asked for, and anew if it was killed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.inputs, self.scratch, self.exports, self.runs, self.slurm, self.gates, self.logs = (
            _made(folder / name)
            for name in ("inputs", "scratch", "exports", "runs", "slurm", "gates", "logs")
        )
        self._names = folder / "names"
        lines = [f"{address} {name}\n" for name, address in ADDRESSES.items()]
        self._names.write_text("".join(["127.0.0.1 localhost\n", *lines]))
        self._hosts = {"switch": Host("switch", folder / "disks/switch", self._names)}
        self.network = Network(self._hosts["switch"], ADDRESSES)

    def host(self, name: str) -> Host:
        if not self.is_up(name):
            disk = self.folder / "disks" / name
            self._hosts[name] = Host(name, disk, self._names, *self._folders_of(name))
            self.network.plug(self._hosts[name])
        return self._hosts[name]

    def is_up(self, name: str) -> bool:
        return name in self._hosts and self._hosts[name].is_up

    def _folders_of(self, name: str) -> tuple[list[Path], list[Path]]:
        """To read and to write: what docs/guides/clusters.md asks for, and the gates."""
        if name == "scheduler":
            return [], []
        if name in SEARCH_NODES:
            return [], [make_programs_dir()]
        shared = [self.scratch, self.exports, self.gates]
        return [self.inputs], shared if name in WORKERS else [*shared, self.runs, self.slurm]

    def kill(self, *names: str) -> None:
        """As a loss of power does: no packet tells the others."""
        hosts = [self._hosts[name] for name in names if self.is_up(name)]
        for host in hosts:
            self.network.cut(host)
        for host in hosts:
            host.end()

    def log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def last_words(self) -> str:
        """The end of each log."""
        return "".join(
            f"--- {log.name}\n{log.read_text(errors='replace')[-1500:]}\n"
            for log in sorted([*self.logs.iterdir(), *self.runs.glob("*/slurm/*.log")])
        )

    def close(self) -> None:
        for host in self._hosts.values():
            host.end()


def _made(folder: Path) -> Path:
    folder.mkdir()
    return folder


@contextmanager
def open_site() -> Iterator[Site]:
    usual = os.umask(0o022)  # Search nodes run as another user.
    try:
        with tempfile.TemporaryDirectory(prefix="warcdex-machines-") as folder:
            Path(folder).chmod(0o755)  # munged wants everyone to reach its socket.
            site = Site(Path(folder).resolve())
            try:
                yield site
            finally:
                site.close()
    finally:
        os.umask(usual)
