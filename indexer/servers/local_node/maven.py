"""Fetches pinned files from Maven Central, or from the user's mirror of it."""

import hashlib
import http.client
import os
import urllib.error
import urllib.request
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from indexer.common.storage import publishing, user_path

MIRROR_VARIABLE = "WARCDEX_MAVEN_MIRROR"
_PATIENCE_SECONDS = 10
_MOST_BYTES = 2**25


class NotFetchedError(Exception):
    """This file cannot be had. Others may be."""


class UnreachableError(NotFetchedError):
    """The repository does not answer."""


class Artifact(NamedTuple):
    coordinates: str
    """GROUP:NAME:VERSION"""
    sha256: str
    type: str = "jar"

    @property
    def file_name(self) -> str:
        _, name, version = self.coordinates.split(":")
        return f"{name}-{version}.{self.type}"

    @property
    def path(self) -> str:
        group, name, version = self.coordinates.split(":")
        return "/".join([*group.split("."), name, version, self.file_name])

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


def repository() -> str:
    """Its address, which may hold a password."""
    from packageurl.contrib.purl2url import DEFAULT_MAVEN_REPOSITORY

    mirror = os.environ.get(MIRROR_VARIABLE) or DEFAULT_MAVEN_REPOSITORY
    return (mirror if "://" in mirror else user_path(mirror).absolute().as_uri()).rstrip("/")


def kept(artifact: Artifact, folder: Path) -> bytes | None:
    """The file, if it was fetched before and is still sound."""
    file = folder / artifact.path
    content = file.read_bytes() if file.exists() else None
    return content if content and artifact.matches(content) else None


def fetch(artifact: Artifact, folder: Path) -> bytes:
    """Keeps a copy in `folder`, which has the layout of a repository."""
    try:
        request = _request(f"{repository()}/{artifact.path}")
        with urllib.request.build_opener().open(request, timeout=_PATIENCE_SECONDS) as answer:
            content: bytes = answer.read(_MOST_BYTES)
    except urllib.error.HTTPError as error:
        raise NotFetchedError(f"HTTP {error.code} for {artifact.file_name}") from None
    except (ValueError, http.client.InvalidURL):
        # Their messages quote the address.
        raise UnreachableError(f"{MIRROR_VARIABLE} or the proxy is no valid address") from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, FileNotFoundError):
            raise NotFetchedError(f"there is no {cause.filename}") from None
        raise UnreachableError(str(getattr(cause, "strerror", None) or cause)) from None
    if not artifact.matches(content):
        raise NotFetchedError(f"{artifact.file_name} has a wrong checksum")
    with publishing(folder / artifact.path) as file:
        file.write(content)
    return content


def _request(url: str) -> urllib.request.Request:
    parts = urlsplit(url)
    account, _, place = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=place).geturl())
    if account:
        token = b64encode(unquote(account).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    return request
