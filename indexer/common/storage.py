"""Files that several processes on several machines share, without locks."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from indexer.common.errors import SetupError

OWN_FOLDER = ".warcdex"
"""Where we keep our own files, in a folder of results."""
EXPORT_MANIFEST = f"{OWN_FOLDER}/export.json"
_BUFFER_BYTES = 2**18


def fingerprint(*parts: object) -> str:
    """A short name for JSON values, the same in every release."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()


def user_path(typed: str | os.PathLike[str]) -> Path:
    """With ~ expanded. Path's own method raises for a name such as ~draft."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def draft_of(path: Path, folder: Path | None = None) -> Path:
    return (folder or path.parent) / f".{path.name}.{secrets.token_hex(4)}.draft"


@contextmanager
def publishing(path: Path, drafts: Path | None = None) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all."""
    draft = draft_of(path, drafts)
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("wb", _BUFFER_BYTES) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def publish_once(path: Path, content: bytes) -> bytes:
    """Write a file unless another process was first. Returns what it holds."""
    if not path.exists():
        draft = draft_of(path)
        with publishing(draft) as file:
            file.write(content)
        try:
            os.link(draft, path)
        except FileExistsError:
            pass
        except OSError:  # FAT and some network file systems have no hard links.
            draft.replace(path)
        draft.unlink(missing_ok=True)
    return path.read_bytes()


def open_manifest(path: Path, version: int, **initial: object) -> dict[str, Any]:
    """Read the file that says what a folder is, creating both if they are new."""
    try:
        stored = publish_once(path, json.dumps({"format_version": version, **initial}).encode())
    except OSError as error:
        raise SetupError(
            f"Cannot write to {path.parent}: {error.strerror}. Choose another folder."
        ) from error
    return parse_manifest(stored, path, version)


def parse_manifest(stored: bytes, path: Path, version: int) -> dict[str, Any]:
    """Refuses a foreign file, and a format newer than `version`."""
    try:
        manifest: dict[str, Any] = json.loads(stored)
        stored_version = int(manifest["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(f"{path} is not a file of warcdex. Choose another folder.") from error
    if stored_version > version:
        raise SetupError(
            f"{path.parent} has format version {stored_version}, and this warcdex knows "
            f"{version}. Upgrade warcdex, or choose another folder."
        )
    return manifest
