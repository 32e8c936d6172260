"""Which card a worker uses. Those of a host agree on it without a word from the driver."""

import errno
import os
import runpy
import socket
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from weakref import WeakValueDictionary

from indexer.common.storage import fingerprint

# By PyTorch's names for NVIDIA's platform and AMD's. WSL has one file for both.
_DRIVERS = {"cuda": ("/dev/nvidiactl", "/dev/dxg"), "hip": ("/dev/kfd", "/dev/dxg")}
_VISIBLE = [f"{maker}_VISIBLE_DEVICES" for maker in ("CUDA", "HIP", "ROCR", "NVIDIA")]


def platforms_of_machine() -> set[str]:
    """Spares a machine without cards the seconds in which PyTorch would find that out."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return set()
    return {name for name, files in _DRIVERS.items() if any(map(os.path.exists, files))}


def platforms_of_pytorch() -> set[str]:
    """Without importing it. Many laptops have AMD's driver, and a build for CUDA or for no card."""
    if find_spec("transformers") and (torch := find_spec("torch")) and torch.origin:
        with suppress(OSError):
            build = runpy.run_path(str(Path(torch.origin).with_name("version.py")))
            return {name for name in _DRIVERS if build.get(name)}
    return set()


def group_of(run: str, environment: Mapping[str, str]) -> str:
    """Names a run's workers that see the same cards. Jobs and containers each call theirs 0."""
    view = [environment.get(name) for name in (*_VISIBLE, "SLURM_JOB_ID", "SLURM_STEP_ID")]
    return f"warcdex-{fingerprint(run, os.geteuid(), view)}"


def bound(name: str) -> socket.socket | None:
    """None if the name is taken. Linux frees it when its process ends, however that does."""
    taken = socket.socket(socket.AF_UNIX)
    try:
        taken.bind(f"\0{name}")
    except OSError as error:
        taken.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return None
    return taken


class Seat:
    """The lowest free number in a group. So a worker's successor gets the same number."""

    def __init__(self, group: str) -> None:
        for self.number in count():
            if taken := bound(f"{group}-seat-{self.number}"):
                self._taken = Connection(taken.detach())
                return

    def card(self, cards: int) -> int:
        return self.number % cards


_seats: WeakValueDictionary[str, Seat] = WeakValueDictionary()


def seat_in(group: str) -> Seat:
    """One for all models of a process, or each model would go to every second card."""
    seat = _seats[group] = _seats.get(group) or Seat(group)
    return seat
