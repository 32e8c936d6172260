"""Runs in the workers' children, which find it by their path."""

import os
import signal

from indexer.passes.links import collecting
from indexer.passes.links.reading.outgoing import outgoing


def collect_with_a_crash(job, work, beacon):
    def crashing(capture):
        if capture.url.endswith("/poison"):
            os.kill(os.getpid(), signal.SIGSEGV)
        return outgoing(capture)

    collecting.outgoing = crashing
    return collecting.collect_links(job, work, beacon)
