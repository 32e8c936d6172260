"""Looks at the names of wiki dumps before a run."""

import logging
import re
from collections import defaultdict

from indexer.document.shard import Shard

logger = logging.getLogger(__name__)

_DUMP_NAME = re.compile(r"(\w{1,60})-([0-9]{8}|latest)-pages-")


def warn_of_several_dates(shards: list[Shard]) -> None:
    """A folder of downloads gathers them, and shards are done in no fixed order."""
    dates = defaultdict(set)
    for shard in shards:
        if name := _DUMP_NAME.match(shard.path.rpartition("/")[2]):
            dates[name[1]].add(name[2])
    for wiki, found in dates.items():
        if len(found) > 1:
            logger.warning(
                "The inputs hold dumps of %s from %s, so old versions of pages may end up beside "
                "or in place of new ones. Name the files of the newest alone.",
                wiki,
                " and ".join(sorted(found)),
            )
