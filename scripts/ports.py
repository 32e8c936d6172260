"""Ports for the tests' servers, where a server must be told its port before it starts."""

import random
import socket

# Below the ports that the system hands out, any of which another program may get while a server
# starts or restarts.
_PORTS = range(20_000, 32_000)
_given: set[int] = set()


def free_ports(count: int, apart: int = 1) -> list[int]:
    """None is given twice, since a port looks free until its server has started."""
    for first in random.SystemRandom().sample(_PORTS, len(_PORTS)):
        ports = range(first, first + count * apart, apart)
        if all(port in _PORTS and port not in _given and _is_free(port) for port in ports):
            _given.update(ports)
            return list(ports)
    raise OSError(f"Too few ports from {_PORTS[0]} to {_PORTS[-1]} are free.")


def free_port() -> int:
    return free_ports(1)[0]


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("", port))  # On every address, since Slurm takes that of the host's name.
        except OSError:
            return False
    return True
