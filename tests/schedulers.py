"""Dask clusters that many runs share, as a user's own would be."""

from distributed import LocalCluster


def running_scheduler(workers):
    """For a fixture to yield from."""
    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster.scheduler_address
