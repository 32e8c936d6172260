"""A call's log in the run folder: its notices, and the tracebacks that the screen is spared."""

import logging
import os
import re
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer.common.errors import WarcdexError

logger = logging.getLogger(__name__)

# A library's error may repeat a URL with its password or signature.
_URL_SECRETS = re.compile(r"(?<=://)[^\s/]*(?=@)|(?<=\S\?)[^\s'\"]*=[^\s'\"]*")


def without_secrets(text: str) -> str:
    return _URL_SECRETS.sub("***", text)


class _LogFile(logging.Handler):
    """Opens its file for each record: most calls write few, and a full disk must not stop them."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))

    def write(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(f"{without_secrets(self.format(record))}\n")

    def emit(self, record: logging.LogRecord) -> None:
        self.write(record)
        # Python prints warnings by itself only while there is no handler at all.
        handlers = [*logging.getLogger("indexer").handlers, *logging.getLogger().handlers]
        if handlers == [self] and logging.lastResort and record.levelno >= logging.WARNING:
            logging.lastResort.handle(record)


def log_detail(text: str, level: int = logging.DEBUG) -> None:
    """Reaches the log file whatever level a program has given the `indexer` logger."""
    if logger.isEnabledFor(level):
        logger.log(level, "%s", without_secrets(text))
        return
    for log in logging.getLogger("indexer").handlers:
        if isinstance(log, _LogFile):
            log.write(logger.makeRecord(logger.name, level, "", 0, "%s", (text,), None))


@contextmanager
def logging_into(run_dir: Path) -> Iterator[None]:
    name = f"{time.strftime('%Y%m%dT%H%M%S')}-{os.getpid()}.log"
    log, library = _LogFile(run_dir / "logs" / name), logging.getLogger("indexer")
    library.addHandler(log)
    try:
        yield
    except Exception as error:
        is_expected = isinstance(error, WarcdexError)
        log_detail(f"The call ended: {error}" if is_expected else traceback.format_exc().rstrip())
        raise
    finally:
        library.removeHandler(log)
