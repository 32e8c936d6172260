"""Keeps the pages that were taken down out of a load, also while rules are being added."""

import logging
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from indexer.common.errors import WarcdexError
from indexer.common.takedowns import Takedowns
from indexer.document.document import Document
from indexer.document.tally import Skip, Tally
from indexer.sinks.sink import CountingSink, Write

logger = logging.getLogger(__name__)


class TakedownSink(CountingSink):
    """Its server stores takedown rules. A shard for which they cannot be read is not loaded."""

    _rules_at_start = frozenset[str]()
    """Their names at `prepare` or `attach`."""

    @abstractmethod
    def _writer(self, tally: Tally) -> AbstractContextManager[Write]: ...

    @abstractmethod
    def _sweep(self, takedowns: Takedowns) -> int: ...

    @contextmanager
    def open(self, name: str, tally: Tally) -> Iterator[Write]:
        takedowns = self.takedowns()
        with self._writer(tally) as write:

            def write_allowed(document: Document) -> None:
                if takedowns.covers(document.url):
                    tally.skip(Skip.REMOVED)
                else:
                    write(document)

            yield write_allowed
        # The call that has added a rule may have looked before this shard's pages arrived.
        self._clear(self.takedowns().without(takedowns), logging.WARNING)

    def _clear_after_load(self, takedowns: Takedowns, complete: bool) -> None:
        """For shards that ended early, in this call or in one that was killed."""
        added = Takedowns(rule for rule in takedowns if rule.name not in self._rules_at_start)
        # An account that may only write would hear of old rules after every load.
        self._clear(takedowns if complete else added, logging.WARNING if added else logging.DEBUG)

    def _clear(self, takedowns: Takedowns, level: int) -> None:
        try:
            if takedowns and (count := self._sweep(takedowns)):
                logger.info("Deleted pages that takedown rules cover: %s.", f"{count:,}")
        except WarcdexError as error:
            logger.log(
                level,
                "Pages that were taken down during the load may be back, and could not be "
                "deleted: %s Repeat that `warcdex remove` once the load has ended.",
                error,
            )
