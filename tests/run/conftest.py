import pytest

from tests.schedulers import running_scheduler


@pytest.fixture(scope="package")
def scheduler():
    yield from running_scheduler(workers=2)
