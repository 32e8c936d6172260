"""Which card a worker uses. Those of a host agree on it without a word from the driver."""

import errno
import os
import socket
from collections.abc import Mapping
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from weakref import WeakValueDictionary

from indexer.common.storage import fingerprint

# Of NVIDIA's driver, AMD's and WSL's.
_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
_VISIBLE = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")


def may_have_cards() -> bool:
    """Spares a machine without any the seconds in which PyTorch would find that out."""
    is_hidden = os.environ.get(_VISIBLE[0]) in ("", "-1")
    return not is_hidden and any(Path(driver).exists() for driver in _DRIVERS)


def group_of(run: str, environment: Mapping[str, str]) -> str:
    """Names a run's workers that see the same cards. Two Slurm jobs may each call theirs 0."""
    view = [environment.get(name) for name in (*_VISIBLE, "SLURM_JOB_ID", "SLURM_STEP_ID")]
    return f"warcdex-{fingerprint(run, view)}"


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
