"""The hosts' network: a bridge in a host of its own, with no way out."""

import fcntl
import os
import random
import select
import struct
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from .hosts import SEARCH_PATH, Host

_TUNSETIFF, _TAP_WITHOUT_HEADER = 0x400454CA, 0x1002
_LOOK_SECONDS = 0.1


@dataclass
class Traffic:
    delayed: int = 0
    lost: int = 0


class Network:
    """Hosts are on the bridge `near`. Those on `far` reach it through a bad line."""

    def __init__(self, switch: Host, addresses: dict[str, str]) -> None:
        self._switch, self._addresses = switch, addresses
        self._ports: dict[str, str] = {}
        self._plugged = 0
        for bridge in ("near", "far"):
            self._link("add", bridge, "up", "type", "bridge")

    def plug(self, host: Host) -> None:
        # The port of a host that was killed stays until its last connection has timed out.
        self._plugged += 1
        port = self._ports[host.name] = f"port{self._plugged}"
        address = self._addresses[host.name]
        hardware = "02:00:" + ":".join(f"{int(part):02x}" for part in address.split("."))
        # Among this machine's processes, which know the host by its id.
        add = ["nsenter", f"--net=/proc/{self._switch.pid}/ns/net", "ip", "link", "add", port]
        peer = ["peer", "eth0", "address", hardware, "netns", str(host.pid)]
        subprocess.run([*add, "up", "type", "veth", *peer], env={"PATH": SEARCH_PATH}, check=True)
        host.run("ip", "address", "add", f"{address}/24", "dev", "eth0")
        host.run("ip", "link", "set", "eth0", "up")
        self.restore(host)

    def cut(self, host: Host) -> None:
        """Its packets vanish, and its own link stays up, so nobody is told."""
        self._link("set", self._ports[host.name], "nomaster")

    def restore(self, host: Host) -> None:
        self._link("set", self._ports[host.name], "master", "near")

    @contextmanager
    def impaired(self, hosts: Iterable[Host], delay: float, loss: float) -> Iterator[Traffic]:
        """Between these hosts and the others, in both directions. Not every kernel has netem."""
        traffic, over = Traffic(), threading.Event()
        with ExitStack() as stack:
            ends = [stack.enter_context(self._tap(bridge)) for bridge in ("near", "far")]
            relay = threading.Thread(target=_relay, args=(ends, delay, loss, traffic, over))
            relay.start()
            stack.callback(relay.join)
            stack.callback(over.set)
            for host in hosts:
                self._link("set", self._ports[host.name], "master", "far")
                stack.callback(self.restore, host)
            yield traffic

    @contextmanager
    def _tap(self, bridge: str) -> Iterator[int]:
        name = f"to-{bridge}"
        tap = self._switch.on_its_network(lambda: os.open("/dev/net/tun", os.O_RDWR))
        try:
            fcntl.ioctl(tap, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _TAP_WITHOUT_HEADER))
            self._link("set", name, "up", "master", bridge)
            yield tap
        finally:
            os.close(tap)

    def _link(self, *arguments: str) -> None:
        self._switch.run("ip", "link", *arguments)


def _relay(
    ends: list[int], delay: float, loss: float, traffic: Traffic, over: threading.Event
) -> None:
    chance = random.Random(0)
    under_way: deque[tuple[float, int, bytes]] = deque()
    while not over.is_set():
        pause = max(0, under_way[0][0] - time.monotonic()) if under_way else _LOOK_SECONDS
        for end in select.select(ends, [], [], pause)[0]:
            frame = os.read(end, 2**16)
            if chance.random() < loss:
                traffic.lost += 1
            else:
                under_way.append((time.monotonic() + delay, ends[end == ends[0]], frame))
        while under_way and under_way[0][0] <= time.monotonic():
            os.write(*under_way.popleft()[1:])
            traffic.delayed += 1
