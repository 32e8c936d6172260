"""Waits for the node to take requests, and finds out why when it does not."""

import http.client
import json
import logging
import re
import textwrap
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import psutil

from indexer.servers.local_node.home import HOST, bound_port
from indexer.servers.local_node.process import is_alive
from indexer.servers.local_node.secret import Secret

log = logging.getLogger(__name__)

START_SECONDS = 300
# A node is red for a moment at every start, before it begins to open its indexes.
_RED_SECONDS = 5
_WORK = ("initializing_shards", "number_of_pending_tasks", "number_of_in_flight_fetch")
_EXCEPTION = re.compile(
    r'^(?:Caused by: |Likely root cause: |Exception in .*?" )?([\w.$]+(?:Exception|Error)[:\[].*)',
    re.MULTILINE,
)


def wait_until_ready(process: psutil.Process, node_dir: Path, secret: Secret) -> int | None:
    """The node's port, or None if the node has ended or does not answer in time."""
    last_progress = last_busy = time.monotonic()
    while is_alive(process) and time.monotonic() - last_progress < START_SECONDS:
        port = bound_port(node_dir)
        health = _ask(port, secret, "GET", "/_cluster/health") if port else None
        if health and health["status"] != "red":
            return port
        if health and health["initializing_shards"]:
            # After a crash it replays its last writes, and a restart would begin that anew.
            last_progress = time.monotonic()
        if not health or any(health[work] for work in _WORK) or not health["unassigned_shards"]:
            last_busy = time.monotonic()
        elif time.monotonic() - last_busy > _RED_SECONDS:
            log.warning("The local node cannot open all of its indexes. Its log says why.")
            return port
        time.sleep(0.1)
    return None


def default_to_no_replicas(port: int, secret: Secret) -> None:
    """A lone node has no place for one. OpenSearch ignores this setting in its own file."""
    settings = {"persistent": {"cluster.default_number_of_replicas": 0}}
    _ask(port, secret, "PUT", "/_cluster/settings", json.dumps(settings))


def _ask(
    port: int, secret: Secret, method: str, path: str, body: str | None = None
) -> dict[str, Any] | None:
    # An export asks this package only for the data folder, and need not import urllib3.
    from urllib3.exceptions import HTTPError

    from indexer.servers.local_node.proof import ProvenConnection

    headers = {"authorization": secret.authorization, "content-type": "application/json"}
    try:
        with closing(ProvenConnection(HOST, port, timeout=10)) as connection:
            connection.request(method, path, body, headers=headers)
            response = connection.getresponse()
            return dict(response.json()) if response.status == 200 else None
    except (OSError, ValueError, http.client.HTTPException, HTTPError):
        return None


def cause_of_death(log_file: Path) -> str:
    """The innermost exception in the log, else its last lines."""
    text = log_file.read_text(errors="replace")
    exceptions = _EXCEPTION.findall(text)
    last_lines = " ".join(text.strip().splitlines()[-3:])
    return textwrap.shorten(exceptions[-1] if exceptions else last_lines, 500) or "nothing"
