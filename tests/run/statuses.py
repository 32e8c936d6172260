"""A run's status by its folder, for tests."""

from indexer.run.operations import status
from indexer.run.state.history import History


def run_status(run_dir, verify=False):
    history = History(run_dir)
    return status.run_status(history, history.target.sink(history.options) if verify else None)
