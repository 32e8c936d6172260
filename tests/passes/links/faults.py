"""Runs in the workers' children, which find it by their path."""

import os
import signal
from pathlib import Path

from indexer.passes.links import collecting
from indexer.passes.links.analysis import LinkAnalysis
from indexer.passes.links.reading.outgoing import outgoing


class CrashingAnalysis(LinkAnalysis):
    """It crashes at a poisoned page, until a file named `cured` lies beside the archive."""

    def map(self, archive, shard, tally, beacon):
        def crashing(capture):
            if capture.url.endswith("/poison") and not Path(shard.path).with_name("cured").exists():
                os.kill(os.getpid(), signal.SIGSEGV)
            return outgoing(capture)

        collecting.outgoing = crashing
        super().map(archive, shard, tally, beacon)
