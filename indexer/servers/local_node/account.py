"""Whom the node runs as. OpenSearch refuses root, so root's node runs as `nobody`."""

import os
import subprocess
from pathlib import Path
from typing import Any

from indexer.common.errors import SetupError


def is_root() -> bool:
    return os.geteuid() == 0


def node_ids() -> tuple[int, int]:
    """The node's user and group."""
    if not is_root():
        return os.geteuid(), os.getegid()
    import pwd  # Windows has none, and must still be able to import this package.

    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise SetupError(
            "The local node cannot run as root, and this system has no user 'nobody' to run it "
            "as. Run warcdex as an ordinary user, or name a server with `es`."
        ) from None
    return nobody.pw_uid, nobody.pw_gid


def as_node_user() -> dict[str, Any]:
    """The arguments that make `subprocess` run a program as the node's user."""
    if not is_root():
        return {}
    user, group = node_ids()
    return {"user": user, "group": group, "extra_groups": []}


def node_can_enter(folder: Path) -> bool:
    if not is_root():
        return True
    # Trying it takes access lists into account, which reading the mode bits would not.
    attempt = subprocess.run(["/bin/sh", "-c", 'test -x "$0"', folder], **as_node_user())
    return attempt.returncode == 0


def give_to_node(folder: Path) -> None:
    """Make a folder of root's the node's own, without following the links in it."""
    if not is_root() or folder.stat().st_uid != 0:
        return
    for parent, folders, files in os.walk(folder, topdown=False):
        for name in folders + files:
            os.lchown(Path(parent, name), *node_ids())
    os.lchown(folder, *node_ids())
