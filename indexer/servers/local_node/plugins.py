"""Gets the node as many of its plugins as can be had, and says what the others cost."""

import logging
import time
import urllib.request
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from indexer.common.errors import SetupError
from indexer.common.storage import fingerprint
from indexer.servers.local_node import maven
from indexer.servers.local_node.building import build, folder_of, is_built
from indexer.servers.local_node.catalog import DOWNLOAD_MB, KNN, Plugin
from indexer.servers.local_node.install import Install

log = logging.getLogger(__name__)

# A firewall that drops packets would otherwise delay every start.
_SLOW_SECONDS = 3
_REST_SECONDS = 24 * 3600
_REMEDY = (
    f"Check the network connection, or set {maven.MIRROR_VARIABLE} to a mirror of Maven Central"
)


def ensure_plugins(
    install: Install, wanted: Sequence[Plugin], needed: Collection[str] = ()
) -> dict[str, Path]:
    """The folder of each that is there now. It is an error if one of the `needed` is not."""
    causes: dict[Plugin, str] = {}
    if not all(is_built(plugin, install) for plugin in wanted):
        with install.locked():
            lacking = [plugin for plugin in wanted if not is_built(plugin, install)]
            if any(plugin.name in needed for plugin in lacking):
                _silence_mark(install).unlink(missing_ok=True)
            causes = _build_all(install, lacking)
    names = ", ".join(plugin.name for plugin in causes)
    why = "; ".join(dict.fromkeys(causes.values()))
    if any(plugin.name in needed for plugin in causes):
        raise SetupError(
            f"The local node's indexes were made with plugins, and {names} could not be fetched "
            f"({why}). The node was not started, and its indexes are untouched. {_REMEDY}."
        )
    if causes:
        log.warning(
            "The local node starts without %s, which could not be fetched (%s). %s %s, and "
            "restart the node.",
            names,
            why,
            cost_of_lacking(list(causes)),
            _REMEDY,
        )
    return {plugin.name: folder_of(plugin, install) for plugin in wanted if plugin not in causes}


def cost_of_lacking(plugins: Sequence[Plugin]) -> str:
    costs = []
    if languages := ", ".join(plugin.languages for plugin in plugins if plugin.languages):
        costs.append(f"Indexes that are made now find fewer forms of a word in {languages}.")
    if any(plugin.name == KNN.name for plugin in plugins):
        costs.append("A search by meaning scores every page, and slows down as an index grows.")
    return " ".join(costs)


def _build_all(install: Install, plugins: Sequence[Plugin]) -> dict[Plugin, str]:
    """Returns the cause for each that could not be built."""
    downloads, causes = _Downloads(install), {}
    for plugin in plugins:
        try:
            build(plugin, install, {each: downloads.get(each) for each in plugin.artifacts})
        except maven.NotFetchedError as error:
            causes[plugin] = str(error)
    return causes


def _silence_mark(install: Install) -> Path:
    """Its name changes with the mirror and the proxy, so that a new one is tried at once."""
    route = fingerprint(maven.repository(), urllib.request.getproxies())
    return install.prefix / f"warcdex-no-answer-{route}"


class _Downloads:
    """Asks no further once the repository has not answered."""

    def __init__(self, install: Install) -> None:
        self._folder, self._mark = install.downloads, _silence_mark(install)
        self._announced, self._silence = False, ""
        with suppress(FileNotFoundError):
            if time.time() - self._mark.stat().st_mtime < _REST_SECONDS:
                self._silence = (
                    f"no answer at the last try; the next is a day later, or once {self._mark} "
                    "is deleted"
                )

    def get(self, artifact: maven.Artifact) -> bytes:
        if content := maven.kept(artifact, self._folder):
            return content
        if self._silence:
            raise maven.UnreachableError(self._silence)
        if not self._announced:
            log.info("Downloading the local node's plugins, this once: about %d MB.", DOWNLOAD_MB)
            self._announced = True
        began = time.monotonic()
        try:
            return maven.fetch(artifact, self._folder)
        except maven.UnreachableError as error:
            self._silence = str(error)
            if time.monotonic() - began > _SLOW_SECONDS:
                self._mark.touch()
            raise
