"""Brings a dump's files into a folder. A file gets its name only once its checksum is right."""

import hashlib
import logging
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from pathlib import Path

from filelock import FileLock, Timeout

from indexer.common.errors import SetupError
from indexer.document.shard import Shard
from indexer.sources.remote.download import Download, block_after
from indexer.sources.remote.replies import Changed, Failure, GivenUp, Missing
from indexer.sources.remote.urls import shown
from indexer.sources.wikimedia.dumps import DumpFile

logger = logging.getLogger(__name__)

OnProgress = Callable[[str, int, int], None]
"""Gets the stage, and its bytes done and in all."""

_OTHER_MIRROR = "Run the same command again later, or with another `mirror`."


@dataclass
class Outcome:
    downloaded: list[str] = field(default_factory=list)
    present: list[str] = field(default_factory=list)
    """The files that were there already."""
    bytes_fetched: int = 0
    errors: list[str] = field(default_factory=list)


def fetch_files(files: list[DumpFile], folder: Path, connections: int, show: OnProgress) -> Outcome:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".warcdex-download.lock", timeout=0):
            present = _checked(files, folder, show)
            transfer = _Transfer([file for file in files if file not in present], folder, show)
            transfer.outcome.present = [file.name for file in present]
            transfer.run(connections)
            return transfer.outcome
    except Timeout:
        raise SetupError(f"Another download is writing to {folder}. Wait for its end.") from None
    except OSError as error:
        raise SetupError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from error


def _checked(files: list[DumpFile], folder: Path, show: OnProgress) -> list[DumpFile]:
    """The files that are there and right."""
    found = [file for file in files if (folder / file.name).is_file()]
    right, done, total = [], 0, sum(file.size for file in found)
    for file in found:
        path, partial = folder / file.name, _partial(file, folder)
        if _size(path) < file.size and not partial.exists():
            path.replace(partial)  # Another program began it.
        elif _digest(path).hexdigest() == file.md5:
            right.append(file)
        else:
            logger.warning("%s has the wrong checksum, and is fetched again.", path)
        done += file.size
        show("Checking", done, total)
    return right


class _Transfer:
    def __init__(self, files: list[DumpFile], folder: Path, show: OnProgress) -> None:
        self.outcome = Outcome()
        # With the largest first, the connections end at about the same time.
        self._files = sorted(files, key=lambda file: -file.size)
        self._folder, self._show = folder, show
        self._total = sum(max(0, file.size - _size(_partial(file, folder))) for file in files)
        self._lock = threading.Lock()
        self._is_given_up = False

    def run(self, connections: int) -> None:
        if self._total > (free := shutil.disk_usage(self._folder).free):
            raise SetupError(
                f"The dump needs {self._total / 1e9:,.1f} GB more, and {self._folder} has "
                f"{free / 1e9:,.1f} GB free. Make room there, or choose another folder."
            )
        # An executor's threads would hold up Ctrl-C for as long as they wait for the server.
        with ThreadPool(connections) as pool:
            pool.map(self._try, self._files, chunksize=1)

    def _try(self, file: DumpFile) -> None:
        if self._is_given_up:
            return
        try:
            self._fetch(file)
        except Failure as failure:
            self.outcome.errors.append(_explained(failure).about(shown(file.url)))
            if isinstance(failure, GivenUp):  # Each further file would wait as long.
                self._is_given_up = True
        except Exception:
            self._is_given_up = True
            raise

    def _fetch(self, file: DumpFile) -> None:
        partial = _partial(file, self._folder)
        resumed = _size(partial) > 0
        if self._complete(file, partial) != file.md5:
            partial.unlink()
            if not resumed:
                raise Failure("its md5 is not the one in the dump's status", _OTHER_MIRROR)
            logger.warning("The kept start of %s was damaged, so it is fetched again.", file.name)
            with self._lock:
                self._total += file.size
            self._fetch(file)
            return
        partial.replace(self._folder / file.name)
        self.outcome.downloaded.append(file.name)

    def _complete(self, file: DumpFile, partial: Path) -> str:
        """Fetches the rest of the file, and returns the md5 of all of it."""
        download = Download(Shard(file.url, file.size, ""), nullcontext)
        with partial.open("ab") as stored, closing(download):
            digest, start = _digest(partial), stored.tell()
            while block := download.fetch(stored.tell(), block_after(stored.tell() - start)):
                stored.write(block)
                stored.flush()
                digest.update(block)
                self._advance(len(block))
            os.fsync(stored.fileno())
        return digest.hexdigest()

    def _advance(self, count: int) -> None:
        with self._lock:
            self.outcome.bytes_fetched += count
            done = self.outcome.bytes_fetched
            self._show("Downloading", done, max(done, self._total))


def _explained(failure: Failure) -> Failure:
    if isinstance(failure, Changed):
        return Failure("it is not the file that the dump's status describes", _OTHER_MIRROR)
    return Failure(failure.cause, _OTHER_MIRROR) if isinstance(failure, Missing) else failure


def _partial(file: DumpFile, folder: Path) -> Path:
    return folder / f".{file.name}.part"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _digest(path: Path) -> "hashlib._Hash":
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
