"""Files from the Hugging Face hub, through its client and that client's cache."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub as client
from huggingface_hub import constants
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils.tqdm import disable_progress_bars

from indexer.common.errors import SetupError

logger = logging.getLogger(__name__)

_SECONDS_TO_ANSWER = 10
_LARGE_BYTES = 20_000_000


def snapshot(name: str, revision: str) -> Path:
    """Where the cache has the files of that revision, or will have them."""
    return _repository(name) / "snapshots" / revision


def cached_revision(name: str) -> str | None:
    try:
        return (_repository(name) / "refs" / "main").read_text().strip()
    except OSError:
        return None


def is_known_to_lack(name: str, revision: str, file: str) -> bool:
    return (_repository(name) / ".no_exist" / revision / file).exists()


def remember(name: str, revision: str, lacking: list[str]) -> None:
    """The client notes neither of these when it is asked for the files of one revision."""
    with _explained(name):
        for file in lacking:
            mark = _repository(name) / ".no_exist" / revision / file
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
        if cached_revision(name) != revision:
            (_repository(name) / "refs").mkdir(exist_ok=True)
            (_repository(name) / "refs" / "main").write_text(revision)


def listing(name: str, revision: str | None = None) -> tuple[str, list[str]]:
    """The revision, which is the newest unless one is given, and the names of its files."""
    with _explained(name):
        info = client.model_info(name, revision=revision, timeout=_SECONDS_TO_ANSWER)
    return str(info.sha), [file.rfilename for file in info.siblings or ()]


def fetch(name: str, revision: str, files: list[str], announce: bool = False) -> None:
    with _explained(name):
        if announce and (size := _size(name, revision, files)) > _LARGE_BYTES:
            logger.info(
                "Downloading the model %s (%d MB) into %s.", name, size / 1e6, _repository(name)
            )
        for file in files:
            client.hf_hub_download(name, file, revision=revision)


def _size(name: str, revision: str, files: list[str]) -> int:
    urls = [client.hf_hub_url(name, file, revision=revision) for file in files]
    return sum(client.get_hf_file_metadata(url).size or 0 for url in urls)


def _repository(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"


@contextmanager
def _explained(name: str) -> Iterator[None]:
    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    # The client lets through the errors of whichever HTTP library its release uses.
    except Exception as error:
        raise SetupError(_explanation(name, error)) from error


def _explanation(name: str, error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return (
            f"The Hugging Face hub gives no model {name} (HTTP {status}), and there is no such "
            "folder. Check the spelling, or set HF_TOKEN if the model is private or gated."
        )
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return (
            f"Cannot store the model {name} in {constants.HF_HUB_CACHE}: {error.strerror}. "
            "Set HF_HOME to another folder."
        )
    cause = f"HTTP {status}" if status else type(error).__name__
    if isinstance(error, OfflineModeIsEnabled):
        cause = "HF_HUB_OFFLINE is set"
    return (
        f"The model {name} is not in {constants.HF_HUB_CACHE}, and cannot be fetched from the "
        f"Hugging Face hub ({cause}). Use it once on a machine that is online, and set HF_HOME "
        "here to that cache or a copy of it."
    )
