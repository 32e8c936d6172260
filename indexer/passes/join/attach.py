"""Gives documents the signals that the join found for them."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgpack

from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.passes.join.steps import Join
from indexer.signals.kinds import Kind


def _packed(join: Join, shard: Shard) -> dict[bytes, bytes]:
    return msgpack.unpackb(join.signals_path(shard).read_bytes()) if join.side_files else {}


def kinds_with_signals(join: Join, shard: Shard) -> set[str]:
    """Those that the side files have for any of the shard's pages."""
    return {kind for signals in _packed(join, shard).values() for kind in msgpack.unpackb(signals)}


def attach_signals(
    documents: Iterable[Document], join: Join, shard: Shard, tally: Tally
) -> Iterator[Document]:
    if not join.side_files:
        yield from documents
        return
    packed = _packed(join, shard)
    for document in documents:
        signals: dict[str, Any] = {}
        for key in reversed(join.keys(document.id, document.url)):
            if key in packed:
                signals |= msgpack.unpackb(packed[key])
        # A document from an export keeps the signals that no side file replaces.
        document.spam_rank = signals.get(Kind.SPAM, document.spam_rank)
        document.page_rank = signals.get(Kind.PAGE_RANK, document.page_rank)
        document.anchor_texts = signals.get(Kind.ANCHORS, document.anchor_texts)
        tally.matched.update(signals.keys())
        yield document
