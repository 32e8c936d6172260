import os
import signal

import dask
import pytest
from distributed import KilledWorker

from indexer.run.cluster import open_cluster
from indexer.run.downloads import download_slots
from indexer.run.options import RunOptions

QUICK_LEASES = {
    "distributed.scheduler.locks.lease-timeout": "2s",
    "distributed.scheduler.locks.lease-validation-interval": "200ms",
    "distributed.scheduler.allowed-failures": 0,
}


def test_the_slot_of_a_killed_worker_comes_back(tmp_path):
    def die_in(slot):
        with slot():
            os.kill(os.getpid(), signal.SIGKILL)

    def enter(slot):
        with slot():
            return "entered"

    with dask.config.set(QUICK_LEASES), open_cluster(RunOptions(workers=1), 1, tmp_path) as cluster:
        client = cluster.client
        slot = download_slots(client, 1)
        assert enter(slot) == "entered"
        with pytest.raises(KilledWorker):
            client.submit(die_in, slot).result()
        assert client.submit(enter, slot).result(timeout=60) == "entered"
