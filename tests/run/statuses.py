"""A run's status by its folder, for tests."""

from indexer.run.operations import status
from indexer.run.state.history import History


def run_status(run_dir, verify=False):
    return status.run_status(History(run_dir), verify)
