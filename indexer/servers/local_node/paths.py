"""Where warcdex keeps things on this machine."""

import logging
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs

from indexer.common.errors import SetupError
from indexer.common.storage import user_path
from indexer.servers.local_node.account import node_can_enter

log = logging.getLogger(__name__)

# For root alone, whose own folders are usually closed to the node's user.
SYSTEM_DIR = Path("/var/lib/warcdex")


def data_dir() -> Path:
    """The user's warcdex data folder, which may not exist yet."""
    chosen = os.environ.get("WARCDEX_DATA_DIR")
    folder = user_path(chosen) if chosen else platformdirs.user_data_path("warcdex", False)
    return folder.resolve()


def node_dir(data_folder: Path) -> Path:
    """Where the node of a data folder really keeps its files."""
    return (data_folder / "node").resolve()


def check_is_ours(folder: Path) -> None:
    """Under sudo, root would otherwise take a user's node away from them."""
    if folder.exists() and folder.stat().st_uid != os.geteuid():
        raise SetupError(
            f"The local node in {folder} belongs to another user. Run warcdex as that user, or "
            "set WARCDEX_DATA_DIR to a folder of your own."
        )


def make_node_dir(data_folder: Path) -> Path:
    """Create the node's folder, or a link to one where the node's user cannot get at it."""
    usual = data_folder / "node"
    if usual.is_symlink() and not usual.exists():
        raise SetupError(
            f"The local node's data was in {usual.readlink()}, which is gone. Bring that folder "
            f"back, or delete the link {usual} to start with an empty node."
        )
    if not usual.exists():
        _make_open_dir(usual)
    folder = node_dir(data_folder)
    if node_can_enter(folder):
        return folder
    if usual.is_symlink():
        raise SetupError(
            f"Root's node runs as the user 'nobody', who cannot enter {folder}. Open that folder "
            "and those above it with `chmod o+x`."
        )
    # A name drawn afresh, so that deleting a data folder does not bring old indexes back.
    moved = Path(tempfile.mkdtemp(prefix="node-", dir=_system_dir()))
    moved.rmdir()
    shutil.move(usual, moved)
    moved.chmod(0o755)
    usual.symlink_to(moved)
    log.info(
        "The local node runs as the user 'nobody', not as root, so its data is in %s, not in %s.",
        moved,
        data_folder,
    )
    return moved


def make_programs_dir() -> Path:
    """Create the folder for OpenSearch and Java, which all of a user's data folders share."""
    folder = platformdirs.user_cache_path("warcdex").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder if node_can_enter(folder) else _system_dir()


def _system_dir() -> Path:
    if not SYSTEM_DIR.exists():
        _make_open_dir(SYSTEM_DIR)
    return SYSTEM_DIR.resolve()


def _make_open_dir(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o755)  # Whatever the umask.
