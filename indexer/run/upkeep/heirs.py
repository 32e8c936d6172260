"""Documents that a file no longer gives, and that stay because another input holds them."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.common.errors import SinkError
from indexer.common.storage import fingerprint, publish_once
from indexer.passes.captures.rows import Kind, Page
from indexer.run.replacing.predecessors import is_gone
from indexer.run.state.known import Known
from indexer.sinks.upkeep import Move, Upkeep

logger = logging.getLogger(__name__)


def hand_over(pages: list[Page], heirs: list[Known], folder: Path, upkeep: Upkeep) -> None:
    """They name an heir's record from now on, if that is the same record."""
    for file in {page.file for page in pages}:
        publish_once(folder / fingerprint(file), os.fsencode(file))
    try:
        upkeep.move(_moves(pages, heirs, upkeep))
    except SinkError as error:
        logger.warning("Documents still name %s, which has lost them. %s", pages[0].file, error)


def files_that_left(folders: Iterable[Path]) -> set[str]:
    """Documents may still name these. They go when their last heir no longer gives them."""
    return {os.fsdecode(note.read_bytes()) for each in folders for note in each.glob("[!.]*")}


def _moves(pages: list[Page], heirs: list[Known], upkeep: Upkeep) -> Iterator[Move]:
    left = {(page.uuid, page.id): page.origin for page in pages}
    for heir in reversed(heirs):
        # Another dump has the page under the same id, and yet in another revision.
        if is_gone(heir.entry.file) or any(heir.rows(Kind.WIKI_PAGES)):
            continue
        for page in heir.pages(upkeep):
            if (old := left.pop((page.uuid, page.id), None)) and old != page.origin:
                yield Move(page.uuid, old, page.origin)
