"""What some clusters forbid. Their refusals tell, which takes no privilege and no list of them."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from elasticsearch import ApiError, BadRequestError

from indexer.servers.elasticsearch.connection import refusal

SHARDS = "index.number_of_shards"
REPLICAS = "index.number_of_replicas"

_ZONES = re.compile(r"total copies needs to be a multiple of total awareness attributes \[(\d+)\]")
_SETTINGS = re.compile(r"\[([^]]+)\] (?:are|is) not available")
_GONE = 410


def zones_of(error: ApiError) -> int | None:
    """If a cluster has refused replicas because each of its zones must get as many copies."""
    found = _ZONES.search(refusal(error))
    return int(found[1]) if found else None


def is_unavailable(error: ApiError) -> bool:
    """Whether the request is one that Elastic Serverless does not offer."""
    return error.status_code == _GONE or "not available when running in" in refusal(error)


def send_settings(
    send: Callable[[dict[str, Any]], object], wanted: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns what the cluster took: no setting that it lacks, and replicas for all its zones."""
    settings = dict(wanted)
    while True:
        try:
            send(settings)
        except BadRequestError as error:
            if (fitted := _fitted(settings, error)) == settings:
                raise
            settings = fitted
        else:
            return settings


def _fitted(settings: dict[str, Any], error: ApiError) -> dict[str, Any]:
    if zones := zones_of(error):
        replicas = int(settings.get(REPLICAS) or 0)
        return settings | {REPLICAS: replicas + -(replicas + 1) % zones}
    found = _SETTINGS.search(refusal(error))
    lacking = re.split(r",\s*", found[1]) if found else ()
    return {name: value for name, value in settings.items() if name not in lacking}
