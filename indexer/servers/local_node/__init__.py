"""The local search node: a real OpenSearch that is installed and started on demand."""

from indexer.servers.local_node.control import Node, find, start, stop
from indexer.servers.local_node.options import NodeOptions

__all__ = ["Node", "NodeOptions", "find", "start", "stop"]
