"""Why the node that was started last no longer runs."""

import os
from pathlib import Path
from typing import NamedTuple

from indexer.common.errors import SetupError
from indexer.servers.local_node.home import HOST, LOG_NAME
from indexer.servers.local_node.options import format_heap, recall
from indexer.servers.local_node.paths import node_dir
from indexer.servers.local_node.process import find_process

_TAIL_BYTES = 2**16
_OUT_OF_HEAP = "java.lang.OutOfMemoryError"


class Death(NamedTuple):
    url: str
    out_of_heap: bool
    message: str


def too_little_heap(heap_mb: int) -> str:
    return (
        f"it ran out of its heap of {format_heap(heap_mb)}. Give it more, as with "
        f"`warcdex node start --heap {format_heap(2 * heap_mb)}`."
    )


def last_death(data_folder: Path) -> Death | None:
    """None if the node runs, was stopped or has never been started."""
    folder = node_dir(data_folder)
    try:
        last = recall(folder)
        with (folder / LOG_NAME).open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            tail = log.read().decode(errors="replace")
    except (OSError, SetupError):
        return None
    # Java says this while its process is still there, and then drops all connections.
    is_ending = f"\nTerminating due to {_OUT_OF_HEAP}" in tail
    if "[Node] stopping" in tail or (not is_ending and find_process(data_folder)):
        return None
    if out_of_heap := _OUT_OF_HEAP in tail:
        cause = too_little_heap(last.heap_mb)
    else:
        cause = (
            "it was killed or has crashed, as when the machine restarts or runs out of memory. "
            "`warcdex node start` brings it back."
        )
    return Death(f"http://{HOST}:{last.port}", out_of_heap, f"The local node has died: {cause}")
