"""Gives each page a leader, of which it is itself a near copy. So groups cannot form chains.

Pages that share a band are in one bucket, and each is compared only with the bucket's head: its
page of the lowest rank. A group of any size therefore takes linear time. In a round, a page that is
a copy of none of its heads leads, and a copy of a leader follows it. The others wait for the next
round, which has only them in its buckets.

    offer (a block) ─► elect (a part of the buckets) ─► compare (a block) ─► settle (a block)

Exact copies are not compared. They follow the first of them, wherever that goes.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.cluster.sandbox.beacon import Beacon
from indexer.passes.duplicates.blocks import Blocks
from indexer.passes.duplicates.shingles import mixed
from indexer.passes.duplicates.signatures import BANDS, SIGNATURE, Rows, similarities
from indexer.passes.exchange import Inbox, send_rows
from indexer.passes.grouping import are_first

SIGNATURES = "signatures"
PAGE = np.dtype("<i8")

_WAITS = -1
_HEAD = np.dtype([("bucket", "<u8"), ("rank", "<u8"), ("page", PAGE)])
_LINK = np.dtype([("page", PAGE), ("head", PAGE), ("similarity", "<f4")])
_FLAG = np.dtype(bool)
_EXACT = 2
"""Above any similarity."""
_PAIRS_AT_ONCE = 2**13
# A page that changes a little every day would take a round for each group, in the order of its
# dates. In a random order, the rounds grow with the logarithm of the pages.
_ROUNDS_BY_RANK = 3


class Round(NamedTuple):
    blocks: Blocks
    number: int
    parts: int

    def name(self, kind: str) -> str:
        return f"{kind}-{self.number}"

    def path(self, kind: str, place: int) -> Path:
        return self.blocks.path(self.name(kind), place)


class Step(NamedTuple):
    round: Round
    block: int
    inbox: Inbox | None = None


class Part(NamedTuple):
    round: Round
    number: int
    inbox: Inbox


def offer(_job: object, step: Step, _: Beacon) -> None:
    """Sends each part the block's own heads of its buckets."""
    heads = _Buckets(step).heads
    parts = heads["bucket"] % np.uint64(step.round.parts)
    send_rows(step.round.path("offered", step.block), parts, heads)


def elect(_job: object, part: Part, _: Beacon) -> None:
    """Tells each block of the buckets whose head is in another block."""
    offered = part.inbox.rows(_HEAD)
    offered = offered[np.lexsort((offered["page"], offered["rank"], offered["bucket"]))]
    is_head = are_first(offered["bucket"])
    heads = offered[is_head][is_head.cumsum()[~is_head] - 1]
    blocks = offered["page"][~is_head] // part.round.blocks.size
    send_rows(part.round.path("elected", part.number), blocks, heads)


def compare(_job: object, step: Step, _: Beacon) -> None:
    """Links each page to the heads that it is a copy of. Those without a link lead."""
    blocks, buckets = step.round.blocks, _Buckets(step)
    assert step.inbox
    elected = step.inbox.rows(_HEAD)
    buckets.heads[buckets.heads["bucket"].searchsorted(elected["bucket"])] = elected
    links = np.concatenate([np.empty(0, _LINK), *buckets.links()])
    leads = np.zeros(len(buckets.signatures), bool)
    leads[buckets.waiting] = True
    leads[links["page"] - buckets.first] = False
    blocks.write(step.round.name("links"), step.block, links)
    blocks.write(step.round.name("leads"), step.block, leads)


def settle(_job: object, step: Step, _: Beacon) -> int:
    """Each page follows the most similar of its heads that lead. Returns how many still wait."""
    blocks, name = step.round.blocks, step.round.name
    first, leaders = blocks.pages_of(step.block).start, _leaders_before(step)
    (leading,) = blocks.read(name("leads"), step.block, _FLAG).nonzero()
    leaders[leading] = leading + first
    links = blocks.read(name("links"), step.block, _LINK)
    to_leader = blocks.look_up(name("leads"), _FLAG, links["head"])
    links = links[to_leader | (links["similarity"] == _EXACT)]
    links = links[np.lexsort((links["head"], -links["similarity"], links["page"]))]
    links = links[are_first(links["page"])]
    leaders[links["page"] - first] = links["head"]
    blocks.write(name("leaders"), step.block, leaders)
    waiting = int(np.count_nonzero(leaders == _WAITS))
    if not waiting:
        blocks.write("followed", step.block, leaders)
    return waiting


def leaders_of(blocks: Blocks, pages: range) -> Rows:
    """After the last round. The first of several exact copies may itself follow a leader."""
    followed = blocks.look_up("followed", PAGE, np.arange(pages.start, pages.stop))
    return blocks.look_up("followed", PAGE, followed)


class _Buckets:
    """Of a block's waiting pages. Bucket 0 of a page is that of its exact copies."""

    def __init__(self, step: Step) -> None:
        self._blocks = step.round.blocks
        self.first = self._blocks.pages_of(step.block).start
        self.signatures = self._blocks.read(SIGNATURES, step.block, SIGNATURE)
        ranks = self.signatures["rank"]
        ranks = ranks if step.round.number < _ROUNDS_BY_RANK else mixed(ranks)
        (waiting,) = (_leaders_before(step) == _WAITS).nonzero()
        self.waiting = waiting[ranks[waiting].argsort(kind="stable")]
        exact = self.signatures["hash"][self.waiting, :1]
        has_text = self.signatures["size"][self.waiting, np.newaxis] > 0
        keys = np.hstack([exact, np.where(has_text, self.signatures["bands"][self.waiting], exact)])
        buckets, firsts, self._places = np.unique(keys, return_index=True, return_inverse=True)
        own = self.waiting[firsts // (1 + BANDS)]
        self.heads = np.empty(len(buckets), _HEAD)
        self.heads["bucket"], self.heads["rank"] = buckets, ranks[own]
        self.heads["page"] = own + self.first

    def links(self) -> Iterator[Rows]:
        pages = self.waiting + self.first
        heads = self.heads["page"][self._places].reshape(len(pages), 1 + BANDS)
        is_exact = heads[:, 0] != pages
        is_exact[is_exact] = self._have_same_hash(pages[is_exact], heads[is_exact, 0])
        yield _links(pages[is_exact], heads[is_exact, 0], _EXACT)
        pages, heads = pages[~is_exact], np.sort(heads[~is_exact, 1:], axis=1)
        wanted = heads != pages[:, np.newaxis]
        wanted[:, 1:] &= heads[:, 1:] != heads[:, :-1]
        for own, theirs, one, other in self._pairs(pages[wanted.nonzero()[0]], heads[wanted]):
            found = _links(own, theirs, similarities(one, other))
            yield found[found["similarity"] > 0]

    def _have_same_hash(self, pages: Rows, heads: Rows) -> Rows:
        """A bucket has only half of a hash, which among billions of pages is not enough."""
        theirs = self._blocks.look_up(SIGNATURES, SIGNATURE, heads)["hash"]
        same: Rows = (self.signatures["hash"][pages - self.first] == theirs).all(axis=1)
        return same

    def _pairs(self, pages: Rows, heads: Rows) -> Iterator[tuple[Rows, Rows, Rows, Rows]]:
        """A few at a time, with their signatures. In the heads' order, each file is read once."""
        order = heads.argsort(kind="stable")
        for start in range(0, len(order), _PAIRS_AT_ONCE):
            own, theirs = (each[order[start : start + _PAIRS_AT_ONCE]] for each in (pages, heads))
            others = self._blocks.look_up(SIGNATURES, SIGNATURE, theirs)
            yield own, theirs, self.signatures[own - self.first], others


def _links(pages: Rows, heads: Rows, similarity: Rows | float) -> Rows:
    links = np.empty(len(pages), _LINK)
    links["page"], links["head"], links["similarity"] = pages, heads, similarity
    return links


def _leaders_before(step: Step) -> Rows:
    blocks, number = step.round.blocks, step.round.number
    if number:
        return blocks.read(f"leaders-{number - 1}", step.block, PAGE)
    return np.full(len(blocks.pages_of(step.block)), _WAITS, PAGE)
