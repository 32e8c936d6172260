import socket

import pytest

from scripts import ports


@pytest.fixture
def four_ports(monkeypatch):
    first, *_, last = four = ports.free_ports(4)
    monkeypatch.setattr(ports, "_PORTS", range(first, last + 1))
    monkeypatch.setattr(ports, "_given", set())
    return four


def test_no_port_is_given_twice_or_while_in_use(four_ports):
    taken, *free = four_ports
    with socket.create_server(("127.0.0.1", taken)):
        assert sorted(ports.free_port() for _ in free) == free
        with pytest.raises(OSError, match="Too few ports"):
            ports.free_port()


def test_ports_at_a_distance_all_lie_in_the_range(four_ports):
    assert ports.free_ports(2, apart=3) == [four_ports[0], four_ports[3]]
