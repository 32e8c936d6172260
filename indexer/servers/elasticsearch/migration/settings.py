"""The settings that the new index takes from the old, and those that it has until then."""

from collections.abc import Mapping
from typing import Any

from indexer.servers.elasticsearch.cluster_templates import flat_settings
from indexer.servers.elasticsearch.index import AUTO_REPLICAS, NO_REFRESH, REFRESH, Index
from indexer.servers.elasticsearch.restrictions import REPLICAS

WRITE_BLOCK = "index.blocks.write"
FULL_DISK_BLOCK = "index.blocks.read_only_allow_delete"
WHILE_COPYING = {
    # A search of `NAME*` would find each page twice.
    "index.hidden": "true",
    # The documents have been through them.
    "index.default_pipeline": "_none",
    "index.final_pipeline": "_none",
    REFRESH: NO_REFRESH,
    # What is noted as copied must outlast a crash.
    "index.translog.durability": "request",
    # A deleted copy would keep out a page with a lower version.
    "index.gc_deletes": "0s",
}
NO_REPLICAS = {REPLICAS: 0, AUTO_REPLICAS: "false"}
"""Until the documents are there, so that each is analysed once."""
_LAST = (*WHILE_COPYING, *NO_REPLICAS, WRITE_BLOCK, "index.lifecycle", "index.plugins")
# The server's own notes on one index, and what is not copied as a setting.
_LEFT_OUT = (
    "index.analysis",
    FULL_DISK_BLOCK,
    "index.creation_date",
    "index.history",
    "index.provided_name",
    "index.remote_store",
    "index.resize",
    "index.routing.allocation.initial_recovery",
    "index.shrink",
    "index.uuid",
    "index.verified_before_close",
    "index.verified_read_only",
    "index.version",
)


def own_settings(index: Index) -> dict[str, Any]:
    return _without(flat_settings(index.settings), _LEFT_OUT)


def first_settings(old: Index) -> dict[str, Any]:
    return _without(own_settings(old), _LAST)


def last_settings(old: Index) -> dict[str, Any]:
    """None puts a setting back to the server's default."""
    own, first = own_settings(old), first_settings(old)
    return dict.fromkeys(WHILE_COPYING) | {name: own[name] for name in own.keys() - first.keys()}


def _without(settings: Mapping[str, Any], groups: tuple[str, ...]) -> dict[str, Any]:
    beginnings = tuple(f"{group}." for group in groups)
    return {name: v for name, v in settings.items() if not f"{name}.".startswith(beginnings)}
