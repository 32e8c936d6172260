import pytest
from distributed import LocalCluster

from indexer import RunOptions


@pytest.fixture(scope="package")
def scheduler():
    """A cluster that all runs share."""
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="package")
def options(scheduler):
    return RunOptions(scheduler=scheduler)
