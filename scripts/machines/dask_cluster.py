"""A Dask scheduler and three worker hosts, started as docs/guides/clusters.md says."""

import json
import shlex
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection

from .site import ADDRESSES, WORKERS, Site
from .waiting import until

SCHEDULER = "tcp://scheduler:8786"
_DASK = (sys.executable, "-m", "dask")


def start_dask(site: Site) -> None:
    """On the hosts that are down. Returns when all workers are there."""
    if not site.is_up("scheduler"):
        site.kill(*WORKERS)
        command = *_DASK, "scheduler", "--host", "scheduler", "--no-dashboard"
        site.host("scheduler").start(*command, log=site.log("scheduler"))
    worker = shlex.join([*_DASK, "worker", SCHEDULER, "--nthreads=1", "--memory-limit=2GiB"])
    for name in WORKERS:
        if not site.is_up(name):
            # Dask ends a worker that has lost its scheduler.
            again = f"for _ in $(seq 20); do {worker}; sleep 1; done"
            site.host(name).start("sh", "-c", again, log=site.log(name))
    until("three workers are there", lambda: count_workers(site) == len(WORKERS))


def count_workers(site: Site) -> int:
    address = ADDRESSES["scheduler"]

    def ask() -> int:
        with suppress(ConnectionError), closing(HTTPConnection(address, 8787, 60)) as link:
            link.request("GET", "/json/counts.json")
            return int(json.load(link.getresponse())["workers"])
        return 0

    return site.host("scheduler").on_its_network(ask)
