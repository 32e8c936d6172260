"""The table of sources, and the way from what users name to open shards."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from indexer.document.shard import Shard
from indexer.sources.discovery import Files
from indexer.sources.kafka.source import Topics
from indexer.sources.remote import Access
from indexer.sources.source import Archive, Inputs, Source

# Their shards are listed in this order. The longest scheme that fits a name takes it.
SOURCES: tuple[Source, ...] = (
    Files(),
    Topics(),
)

_UNCACHED = Access()


def source_of(path: str) -> Source:
    fitting = (source for source in SOURCES if path.lower().startswith(source.scheme))
    return max(fitting, key=lambda source: len(source.scheme))


def find_shards(
    names: Sequence[str], base_url: str | None = None, access: Access = _UNCACHED
) -> Inputs:
    found = [
        source.list_shards(own, base_url, access)
        for source in SOURCES
        if (own := [name for name in names if source_of(name) is source])
    ]
    return Inputs(
        [shard for each in found for shard in each.shards],
        [name for each in found for name in each.passed_over],
    )


def open_archive(shard: Shard, access: Access) -> AbstractContextManager[Archive]:
    return source_of(shard.path).open(shard, access)
