"""An enricher that keeps a host in the middle of a shard for as long as a file says so.

Each run has a copy, and its files lie beside that. A process passes its first shard freely, so
that the ledger has entries by the time of a fault.
"""

import socket
import time
from pathlib import Path
from typing import Any

PAGES_A_FILE = 128
_FOLDER, _HOST = Path(__file__).parent, socket.gethostname()
_begun: list[int] = []


def gate(documents: list[dict[str, Any]]) -> None:
    for document in documents:
        file, page = divmod(int(document["warc_trec_id"].rpartition("-")[2]), PAGES_A_FILE)
        if page == 0:
            _begun.append(file)
            (_FOLDER / f"began-{file}-{_HOST}").touch()
        if page == PAGES_A_FILE // 2 and len(_begun) > 1 and (_FOLDER / f"hold-{_HOST}").exists():
            (_FOLDER / f"held-{file}-{_HOST}").touch()
            while (_FOLDER / f"hold-{_HOST}").exists():
                time.sleep(0.1)


gate.reads = ["warc_trec_id"]  # type: ignore[attr-defined]
