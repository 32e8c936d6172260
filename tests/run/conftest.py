import pytest
from distributed import LocalCluster


@pytest.fixture(scope="package")
def scheduler():
    """A cluster of processes that many runs share, as a user's own would be."""
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster.scheduler_address
