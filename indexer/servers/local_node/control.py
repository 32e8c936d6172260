"""Starts, finds and stops the node of a data folder, by default the user's."""

import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from indexer.common.errors import SetupError
from indexer.servers.local_node import paths
from indexer.servers.local_node.catalog import DOWNLOADED, FASTER, GUARD, Plugin
from indexer.servers.local_node.ending import last_death, too_little_heap
from indexer.servers.local_node.home import (
    HOST,
    LOG_NAME,
    READ_ONLY_BELOW_MB,
    bound_port,
    has_indexes,
    home_dir,
    make_home,
    plugin_names,
    secret_in_use,
)
from indexer.servers.local_node.install import ensure_installed
from indexer.servers.local_node.locks import taking_turns
from indexer.servers.local_node.options import (
    NodeOptions,
    Remembered,
    format_heap,
    recall,
    remember,
)
from indexer.servers.local_node.plugins import ensure_plugins
from indexer.servers.local_node.process import end, find_process, heap_mb_of, is_alive, launch
from indexer.servers.local_node.readiness import (
    START_SECONDS,
    cause_of_death,
    default_to_no_replicas,
    wait_until_ready,
)
from indexer.servers.local_node.secret import USER, Secret, ensure_secret

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Node:
    """A running node. `data_folder` is what to pass to `start`, `find` and `stop`."""

    data_folder: Path
    pid: int
    port: int
    heap_mb: int
    secret: Secret | None
    """None if it runs without the one in its folder. `start` never returns such a node."""

    @property
    def url(self) -> str:
        """Enough for warcdex, which finds the secret by itself."""
        return f"http://{HOST}:{self.port}"

    @property
    def url_with_secret(self) -> str:
        """For other programs."""
        account = f"{USER}:{self.secret.password}@" if self.secret else ""
        return f"http://{account}{HOST}:{self.port}"

    @property
    def lacking(self) -> list[Plugin]:
        present = plugin_names(self.folder)
        return [plugin for plugin in DOWNLOADED if plugin.name not in present]

    @property
    def folder(self) -> Path:
        return paths.node_dir(self.data_folder)

    @property
    def log_file(self) -> Path:
        return self.folder / LOG_NAME


def start(options: NodeOptions | None = None, data_folder: Path | None = None) -> Node:
    """Installs and starts the node if need be, and returns once it takes requests."""
    options = options or NodeOptions()
    with _working_in(data_folder) as folder:
        paths.check_is_ours(paths.node_dir(folder))
        folder.mkdir(parents=True, exist_ok=True)
        with taking_turns(folder / "node.lock", "starting the local node"):
            remembered = recall(paths.node_dir(folder))
            node = _adopt(folder)
            if node:
                _check_runs_as_asked(node, options)
            else:
                node = _start_afresh(folder, options, remembered)
            if (remembered.heap_mb, remembered.port) != (node.heap_mb, node.port):
                now = replace(recall(node.folder), heap_mb=node.heap_mb, port=node.port)
                remember(node.folder, now)
            _warn_of_full_disk(node.folder)
            return node


def find(data_folder: Path | None = None) -> Node | None:
    """The node, if it runs and has opened its port."""
    with _working_in(data_folder) as folder, suppress(psutil.NoSuchProcess):
        process = find_process(folder)
        port = process and bound_port(paths.node_dir(folder))
        if process and port:
            secret = secret_in_use(paths.node_dir(folder))
            return Node(folder, process.pid, port, heap_mb_of(process), secret)
    return None


def stop(data_folder: Path | None = None) -> bool:
    """Stop the node, and say whether one ran. Its data stays."""
    with _working_in(data_folder) as folder:
        process = find_process(folder)
        if process:
            end(process)
        return process is not None


@contextmanager
def _working_in(data_folder: Path | None) -> Iterator[Path]:
    if sys.platform not in ("linux", "darwin"):
        raise SetupError(
            "The local node runs on Linux and macOS only. Name a server with `es`, or on Windows "
            "use WSL."
        )
    try:
        yield data_folder.resolve() if data_folder else paths.data_dir()
    except OSError as error:
        place = f"use {error.filename}" if error.filename else "be run"
        raise SetupError(
            f"The local node cannot {place}: {error.strerror or error}. WARCDEX_DATA_DIR and "
            "XDG_CACHE_HOME choose other folders for it, and `es` another server."
        ) from error


def _adopt(data_folder: Path) -> Node | None:
    """The node that an earlier command started, if it is still there."""
    process, node_dir = find_process(data_folder), paths.node_dir(data_folder)
    if not process:
        return None
    if not home_dir(node_dir).exists():
        log.info("Stopping the local node, whose folder was deleted while it ran.")
    elif secret := secret_in_use(node_dir):
        return _when_ready(process, data_folder, secret)
    else:
        log.warning("Restarting the local node with a new secret, so that it admits only you.")
    end(process)
    return None


def _when_ready(process: psutil.Process, data_folder: Path, secret: Secret) -> Node | None:
    """None if the process ends first."""
    node_dir = paths.node_dir(data_folder)
    port = wait_until_ready(process, node_dir, secret)
    if port:
        default_to_no_replicas(port, secret)
        return Node(data_folder, process.pid, port, heap_mb_of(process), secret)
    if is_alive(process):
        raise SetupError(
            f"The local node has not answered for {START_SECONDS} seconds; its log is "
            f"{node_dir / LOG_NAME}. Run `warcdex node stop` and try again."
        )
    return None


def _check_runs_as_asked(node: Node, options: NodeOptions) -> None:
    if options.heap_mb and options.heap_mb != node.heap_mb:
        actual = f"with a heap of {format_heap(node.heap_mb)}"
    elif options.port and options.port != node.port:
        actual = f"on port {node.port}"
    else:
        return
    raise SetupError(
        f"The local node is already running {actual}. To change that, run `warcdex node stop` "
        "and then this command again."
    )


def _start_afresh(data_folder: Path, options: NodeOptions, remembered: Remembered) -> Node:
    install = ensure_installed(paths.make_programs_dir())
    node_dir = paths.make_node_dir(data_folder)
    # An index does not open without its plugins, and OpenSearch may archive their settings.
    needed = remembered.plugins if has_indexes(node_dir) else ()
    wanted = [plugin for plugin in DOWNLOADED if options.plugins or plugin.name in needed]
    plugins = ensure_plugins(install, wanted, needed)
    # Ahead of the start, so that data never lies there without its format version.
    remember(node_dir, replace(remembered, plugins=tuple(plugins)))
    # OpenSearch takes the first of these that is free.
    usual_ports = f"{remembered.port}-{min(remembered.port + 99, 65535)}"
    ports = usual_ports if options.port is None else str(options.port)
    plugins |= ensure_plugins(install, [GUARD, FASTER])
    settings, secret = {"http.port": ports, **options.settings}, ensure_secret(node_dir)
    home = make_home(node_dir, install, plugins, settings, secret)
    log_file = node_dir / LOG_NAME
    if not options.heap_mb and (death := last_death(data_folder)) and death.out_of_heap:
        log.warning(
            "The local node ran out of its heap of %s last time. If that recurs, stop it and "
            "start it with a larger `heap`.",
            format_heap(remembered.heap_mb),
        )
    if log_file.exists():
        log_file.chmod(0o600)
        log_file.replace(node_dir / "previous.log")

    log.info("Starting the local node, with its data in %s.", node_dir)
    heap_mb = options.heap_mb or remembered.heap_mb
    with suppress(psutil.NoSuchProcess):
        process = launch(data_folder, install, home, log_file, heap_mb, options.jvm_options)
        if node := _when_ready(process, data_folder, secret):
            if options.port is None and node.port != remembered.port:
                log.info("Port %d is taken, so it moves to port %d.", remembered.port, node.port)
            log.info("It runs at %s until `warcdex node stop`.", node.url)
            return node

    if (death := last_death(data_folder)) and death.out_of_heap:
        raise SetupError(f"The local node has died while starting: {too_little_heap(heap_mb)}")
    cause = cause_of_death(log_file)
    if options.port and "BindException" in cause:
        raise SetupError(
            f"The local node cannot have port {options.port} ({cause.rpartition(': ')[2]}). "
            "Choose another, or leave out `port` to get a free one."
        )
    raise SetupError(
        f'The local node ended while starting, and said "{cause}". See {log_file}, or name '
        "another server with `es`."
    )


def _warn_of_full_disk(node_dir: Path) -> None:
    free_mb = shutil.disk_usage(node_dir).free // 2**20
    if free_mb < 2 * READ_ONLY_BELOW_MB:
        log.warning(
            "Only %d MB are free in %s, and the local node stops taking pages below %d MB.",
            free_mb,
            node_dir,
            READ_ONLY_BELOW_MB,
        )
