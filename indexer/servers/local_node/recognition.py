"""Tells whether an address names one of the user's own nodes."""

import logging
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from indexer.common.errors import SetupError
from indexer.servers.local_node.home import HOST, bound_port, secret_in_use
from indexer.servers.local_node.paths import data_dir, node_dir
from indexer.servers.local_node.process import running_nodes

log = logging.getLogger(__name__)

UNGUARDED = (
    "The local node does not run with a secret of yours, so other users may reach it. "
    "`warcdex node start` restarts it with one."
)
_ADDRESS = re.compile(rf"http://(?:{re.escape(HOST)}|localhost):(\d+)")


def own_authorization(urls: Sequence[str], typed: str | None) -> str | None:
    """The header for the node that `urls` name, unless other credentials were `typed`."""
    ports = {int(match[1]) for match in map(_ADDRESS.fullmatch, urls) if match}
    if not ports or sys.platform == "win32":
        return None
    running = []
    with suppress(SetupError):  # Root has no node where there is no user to run it as.
        running = [folder for folder, _ in running_nodes()]
    # A saved URL holds the secret also when its node has stopped.
    for folder in map(node_dir, [*running, data_dir()] if typed else running):
        with suppress(OSError, ValueError):
            if bound_port(folder) not in ports:
                continue
            secret = secret_in_use(folder)
            if secret and typed in (None, secret.authorization):
                return secret.authorization
            if not secret and not typed:
                log.warning(UNGUARDED)
    return None
