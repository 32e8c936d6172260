"""Says when extraction runs in Python."""

import logging
from functools import cache

from indexer.extract.passes import COMPILED

logger = logging.getLogger(__name__)


@cache
def warn_if_not_compiled() -> None:
    if not COMPILED:
        logger.warning(
            "The compiled module of warcdex is missing or does not load, so extraction is about "
            "ten times slower. Install a C compiler and Python's headers, then install warcdex "
            "again."
        )
