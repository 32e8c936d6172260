"""The local search node: a real OpenSearch that is installed and started on demand."""

from indexer.servers.local_node.control import Node, ensure_running, find, start, stop
from indexer.servers.local_node.options import NodeOptions

__all__ = ["Node", "NodeOptions", "ensure_running", "find", "start", "stop"]
