import pytest

from indexer import RunOptions
from tests.schedulers import running_scheduler


@pytest.fixture(scope="package")
def scheduler():
    yield from running_scheduler(workers=1)


@pytest.fixture(scope="package")
def options(scheduler):
    return RunOptions(scheduler=scheduler)
