"""Runs on several hosts. scripts/several_machines.py has the scenarios that take longer."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import elasticsearch
import pytest

from indexer.servers.elasticsearch import silence
from indexer.servers.elasticsearch.connection import Server, connect
from scripts.machines.scenarios import SCENARIOS
from scripts.machines.site import ADDRESSES, open_site


@pytest.fixture
def site():
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("only root on Linux can make hosts")
    with open_site() as site:
        yield site


def test_a_host_sees_only_its_own_files_and_leaves_nothing_behind(site):
    head, worker = site.host("head"), site.host("worker1")
    private = [site.runs / "ledger", "/root/model", "/tmp/draft"]
    head.run("touch", site.scratch / "keys", *private)
    assert worker.run("hostname") == "worker1\n"
    seen = worker.run("ls", site.scratch / "keys", *private, check=False)
    assert seen.split() == [str(site.scratch / "keys")]
    worker.run("touch", site.inputs / "new", check=False)
    assert not list(site.inputs.iterdir())
    assert not worker.run("ip", "route", "show", "default")
    waiting = worker.start("sleep", "1000", log=site.log("sleep"))
    site.kill("worker1")
    assert waiting.returncode


def test_a_server_whose_machine_goes_silent_is_unreachable_and_not_slow(site, monkeypatch):
    """Only such a request goes to the next node, and one without a time-out would never end."""
    quick = {"TCP_KEEPIDLE": 1, "TCP_KEEPINTVL": 1, "TCP_USER_TIMEOUT": 1000}
    monkeypatch.setattr(silence, "_PROBING", silence._PROBING | quick)
    monkeypatch.setattr(silence, "_CONNECT_SECONDS", 1)
    head, server, place = site.host("head"), site.host("worker1"), (ADDRESSES["worker1"], 9200)
    client = connect(Server.at("{}:{}".format(*place))).options(request_timeout=None)
    listener = server.on_its_network(lambda: socket.create_server(place))
    with listener, ThreadPoolExecutor(1) as thread:
        answer = thread.submit(head.on_its_network, client.info)
        with listener.accept()[0] as connection:
            assert connection.recv(3) == b"GET"
            site.network.cut(server)
            with pytest.raises(elasticsearch.ConnectionError):
                answer.result(timeout=60)
        with pytest.raises(elasticsearch.ConnectionError):
            head.on_its_network(client.info)


def test_counts_are_exact_after_a_worker_and_the_node_with_a_primary_lose_power(site):
    SCENARIOS["lost-hosts"](site)
