"""A pool in the test's own process, for tests that would otherwise start many clusters."""

import mmap
import pickle

from indexer.cluster.sandbox.beacon import BEACON_BYTES, Beacon
from indexer.cluster.stages import Pool
from indexer.common.errors import InputError


class InlinePool(Pool):
    """It is interrupted after so many `tasks`."""

    def __init__(self, job=None, tasks=None):
        self.job, self.tasks, self.stages = pickle.loads(pickle.dumps(job)), tasks, []

    def map(self, stage, items):
        for item in items:
            if len(self.stages) == self.tasks:
                raise KeyboardInterrupt
            self.stages.append(stage.title)
            try:
                result = stage.task(self.job, item, Beacon(mmap.mmap(-1, BEACON_BYTES), {}))
            except InputError as error:
                result = error
            yield item, result
