"""One hit for an address, and one for addresses with the same content.

An address is represented by its best matching capture. Of those, the first with some content stands
for its copies. No server can do this, so the ranking is read in batches, and each batch leaves out
the addresses and the contents that have crowded the earlier ones.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence

from indexer.search.ranking.order import Order, Ranked
from indexer.search.ranking.selection import Selection, spellings

# The batches are the same for every page of hits, so that no hit is on two pages.
FIRST_BATCH = 32
_GROWTH, _LARGEST_BATCH = 4, 2048
_LOOKED_UP_AT_ONCE = 128
_MOST_PASSED_OVER = 10_000
"""Of addresses whose best capture is a copy. Further ones are shown with another capture, if one
matches, since each would have to be named in every request."""

Further = Callable[[int, Selection], list[Ranked]]
"""Gives so many of the best. It may leave out those that follow one with the same URL."""


class Collapsing:
    def __init__(self, further: Further, order: Order) -> None:
        self._further, self._order = further, order
        self._rest = Selection()
        self._best: dict[Hashable, Ranked] = {}
        self._shown_addresses: set[Hashable] = set()
        self._shown_contents: set[str] = set()
        self._passed_over = 0

    def hits(self, first_batch: Sequence[Ranked]) -> Iterator[Ranked]:
        """It asks the server for more only as they are taken."""
        batch, size = first_batch, FIRST_BATCH
        while True:
            before, is_last = self._rest.exclusions, len(batch) < size
            for one in self._with_best_known(batch, is_last):
                if hit := self._hit_for(one):
                    self._shown_addresses.add(hit.address)
                    self._shown_contents.update(filter(None, [hit.copy_key]))
                    self._rest.leave_out_captures(one)
                    yield hit
            if is_last or self._rest.exclusions == before:
                return
            size = min(_GROWTH * size, _LARGEST_BATCH)
            batch = self._further(size, self._rest)

    def _hit_for(self, one: Ranked) -> Ranked | None:
        """If it brings none, later batches leave out its like."""
        best = self._best[one.address]
        if one.address in self._shown_addresses:
            self._rest.leave_out_captures(one)
        elif best.copy_key not in self._shown_contents:
            return best
        elif one.copy_key in self._shown_contents:
            self._rest.leave_out_copies(one)
        elif self._passed_over < _MOST_PASSED_OVER:
            self._passed_over += one.url not in self._rest.without_urls
            self._rest.leave_out_captures(one)
        else:
            return one
        return None

    def _with_best_known(self, batch: Sequence[Ranked], is_last: bool) -> Iterator[Ranked]:
        """Each, once the best capture of its address is known.

        The batch may lack that: it was left out as a copy, or it ties with the batch's end and has
        another spelling.
        """
        merit, lacks_copies = self._order.merit, bool(self._rest.without_copy_keys)
        settled = set(self._best)
        self._note(batch)
        for place, one in enumerate(batch):
            in_doubt = lacks_copies or (not is_last and merit(one) == merit(batch[-1]))
            if in_doubt and one.address not in settled:
                ahead = batch[place : place + _LOOKED_UP_AT_ONCE]
                urls = spellings(each.url for each in ahead if each.address not in settled)
                self._look_up(urls if lacks_copies else urls - {each.url for each in batch})
                settled.update(each.address for each in ahead)
            yield one

    def _look_up(self, urls: set[str]) -> None:
        size = len(urls) + FIRST_BATCH
        while urls:
            self._note(found := self._further(size, Selection(only_urls=urls)))
            rest = urls - {one.url for one in found}
            urls = rest if len(found) == size and rest != urls else set()

    def _note(self, captures: Sequence[Ranked]) -> None:
        for one in captures:
            known = self._best.get(one.address, one)
            self._best[one.address] = min(known, one, key=self._order.among_captures)
