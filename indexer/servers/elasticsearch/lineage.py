"""An index, and the copy that takes its place when it is migrated."""

import re

from elasticsearch import AuthorizationException, Elasticsearch

from indexer.common.storage import fingerprint
from indexer.document.document import FORMAT_VERSION
from indexer.servers.elasticsearch.index import Index, find_index
from indexer.servers.elasticsearch.mapping import stamp

_SUFFIX = re.compile(r"-v\d+-[0-9a-f]{8}$")
# A name has 255 bytes, and the copy's alias is longer still than the copy's name.
_STEM_BYTES = 220


def identity_of(index: Index) -> str:
    """What run folders know it by. A migration hands it on, and a clone or a restore does not."""
    inherited = stamp(index.mapping).get("identity", {})
    return str(inherited.get(index.uuid, index.uuid))


def successor_name(index: Index) -> str:
    """It begins like the index's own, so that an account for `NAME-*` may use it."""
    stem = _SUFFIX.sub("", index.name).encode()[:_STEM_BYTES].decode(errors="ignore")
    return f"{stem}-v{FORMAT_VERSION}-{fingerprint(index.uuid)[:8]}"


def is_switching(client: Elasticsearch, index: Index) -> bool:
    """Whether a migration has blocked writes to it, for its last steps."""
    try:
        successor = find_index(client, successor_name(index))
    except AuthorizationException:
        return False
    return bool(successor and stamp(successor.mapping).get("migration", {}).get("blocking"))
