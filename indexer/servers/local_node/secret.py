"""The password that only the node's owner can read."""

import base64
import hashlib
import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from indexer.common.errors import SetupError

USER = "warcdex"
FILE_NAME = "secret"


@dataclass(frozen=True)
class Secret:
    password: str = field(repr=False)

    @property
    def authorization(self) -> str:
        """The value of the HTTP header."""
        return f"Basic {base64.b64encode(f'{USER}:{self.password}'.encode()).decode()}"


def key_of(authorization: str) -> bytes:
    """What the node is given. It can check the secret with that, and cannot tell it."""
    return hashlib.sha256(authorization.encode()).digest()


def read_secret(node_dir: Path) -> Secret | None:
    """None also if it is damaged, or if others may have read or written it."""
    try:
        with (node_dir / FILE_NAME).open("rb") as file:
            status, content = os.fstat(file.fileno()), file.read(100).strip()
    except (FileNotFoundError, PermissionError):
        return None
    is_private = status.st_uid == os.geteuid() and not status.st_mode & 0o077
    is_whole = re.fullmatch(rb"[0-9a-f]{64}", content)
    return Secret(content.decode()) if is_private and is_whole else None


def ensure_secret(node_dir: Path) -> Secret:
    """It outlasts a restart, so that a run or a saved URL goes on working."""
    if secret := read_secret(node_dir):
        return secret
    file = node_dir / FILE_NAME
    file.unlink(missing_ok=True)
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as new:
        new.write(secrets.token_hex(32) + "\n")
    if secret := read_secret(node_dir):
        return secret
    raise SetupError(
        f"The file system of {node_dir} cannot keep a file for its owner alone, so the local node "
        "would be open to others. Set WARCDEX_DATA_DIR to a folder on another."
    )
