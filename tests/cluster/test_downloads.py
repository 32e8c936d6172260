import os
import signal

import dask
import pytest
from distributed import Client, KilledWorker, LocalCluster

from indexer.cluster.downloads import download_slots

QUICK_LEASES = {
    "distributed.scheduler.locks.lease-timeout": "2s",
    "distributed.scheduler.locks.lease-validation-interval": "200ms",
    "distributed.scheduler.allowed-failures": 0,
}


@pytest.mark.slow
def test_the_slot_of_a_killed_worker_comes_back():
    def die_in(slot):
        with slot():
            os.kill(os.getpid(), signal.SIGKILL)

    def enter(slot):
        with slot():
            return "entered"

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        dask.config.set(QUICK_LEASES),
        LocalCluster(n_workers=1, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        slot = download_slots(client, 1)
        assert enter(slot) == "entered"
        with pytest.raises(KilledWorker):
            client.submit(die_in, slot).result()
        assert client.submit(enter, slot).result(timeout=60) == "entered"
