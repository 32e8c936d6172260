"""Installs OpenSearch and Java, once for each user."""

import logging
import shutil
import subprocess
import sys
import textwrap
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from indexer.common.errors import SetupError
from indexer.servers.local_node.locks import taking_turns

log = logging.getLogger(__name__)

OPENSEARCH_VERSION = "3.5.0"
_PACKAGES = (f"opensearch=={OPENSEARCH_VERSION}", "openjdk=25")
_DOWNLOAD_MB = 360
_INSTALLED_MB = 740
# The unpacked download and the install lie side by side for a moment.
_NEEDED_MB = 1600


@dataclass(frozen=True)
class Install:
    prefix: Path

    @property
    def java(self) -> Path:
        return self.prefix / "bin" / "java"

    @property
    def javac(self) -> Path:
        return self.prefix / "bin" / "javac"

    @property
    def plugins(self) -> Path:
        return self.prefix / "warcdex-plugins"

    @property
    def downloads(self) -> Path:
        """The plugins' files. They are kept, so that a newer warcdex can build its own offline."""
        return self.prefix.parent / "maven"

    @property
    def opensearch(self) -> Path:
        return self.prefix / "libexec" / "opensearch"

    @property
    def receipt(self) -> Path:
        """Written last, so that an interrupted install has none."""
        return self.prefix / "warcdex-installed"

    def is_whole(self) -> bool:
        return self.receipt.exists() and self.java.exists() and self.opensearch.exists()

    def locked(self) -> AbstractContextManager[object]:
        return taking_turns(self.prefix.parent / "install.lock", "installing the local node")


def ensure_installed(programs_dir: Path) -> Install:
    install = Install(programs_dir / f"opensearch-{OPENSEARCH_VERSION}")
    if not install.is_whole():
        with install.locked():
            if not install.is_whole():
                _install(install, programs_dir / "download")
    return install


def _install(install: Install, cache: Path) -> None:
    if install.prefix.exists():
        shutil.rmtree(install.prefix)
    free_mb = shutil.disk_usage(cache.parent).free // 10**6
    if free_mb < _NEEDED_MB:
        raise SetupError(
            f"Installing the local node needs {_NEEDED_MB:,} MB in {cache.parent}, which has "
            f"{free_mb:,} MB free. Make room, set XDG_CACHE_HOME to a folder on another disk, or "
            "name a server with `es`."
        )
    log.info(
        "Downloading OpenSearch %s and Java from conda-forge, this once: about %d MB, which take "
        "%d MB in %s.",
        OPENSEARCH_VERSION,
        _DOWNLOAD_MB,
        _INSTALLED_MB,
        install.prefix,
    )
    program = Path(__file__).with_name("download.py")
    download = subprocess.run(
        [sys.executable, "-P", program, install.prefix, cache, *_PACKAGES],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        umask=0o022,  # Root's node runs as another user, who must be able to read it all.
    )
    if download.returncode != 0:
        innermost = download.stderr.rpartition("Caused by:")[2]
        cause = textwrap.shorten(innermost, 400) or f"exit status {download.returncode}"
        raise SetupError(
            f"Could not install the local node from conda-forge ({cause}). Check the network "
            "connection and try again, or name a running server with `es`."
        )
    install.receipt.touch()
    # Only now, so that a second attempt reuses the packages that did arrive.
    shutil.rmtree(cache, ignore_errors=True)
