"""The node's Java process.

There is no pid file to go stale: the process is known by its user and by a mark on its command
line, so a pid that has passed to another program is never taken for it.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from indexer.common.backoff import Backoff
from indexer.servers.local_node.account import as_node_user, node_ids
from indexer.servers.local_node.install import Install

_STOP_SECONDS = 60
_MARK = "-Dwarcdex.data="

# Paths are relative to the home folder, since Java gives ':' and '=' in them a meaning.
_JVM_OPTIONS = (
    *("-cp", "lib/*"),
    "-javaagent:agent/opensearch-agent.jar",
    "--add-modules=jdk.incubator.vector",
    "--enable-native-access=ALL-UNNAMED",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:+UseCompactObjectHeaders",
    "-XX:-UsePerfData",
    # Lucene drops accents in one huge method, which sees every word of a script other than Latin.
    "-XX:-DontCompileHugeMethods",
    "-Djava.awt.headless=true",
    "-Djava.locale.providers=SPI,CLDR",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dio.netty.allocator.numDirectArenas=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
)


def running_nodes() -> Iterator[tuple[Path, psutil.Process]]:
    """The user's, each with its data folder."""
    user, _ = node_ids()
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            # macOS gives nobody's id as -2 in one place and unsigned in another.
            if process.uids().real % 2**32 == user % 2**32:
                for word in process.cmdline():
                    if word.startswith(_MARK):
                        yield Path(word.removeprefix(_MARK)), process


def find_process(data_folder: Path) -> psutil.Process | None:
    return next((process for folder, process in running_nodes() if folder == data_folder), None)


def is_alive(process: psutil.Process) -> bool:
    try:
        # In a container there may be no init process to clear zombies away.
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def heap_mb_of(process: psutil.Process) -> int:
    return next(int(word[4:-1]) for word in process.cmdline() if re.fullmatch(r"-Xmx\d+m", word))


def launch(
    data_folder: Path,
    install: Install,
    home: Path,
    log_file: Path,
    heap_mb: int,
    jvm_options: tuple[str, ...],
) -> psutil.Process:
    command = [
        str(install.java),
        f"{_MARK}{data_folder}",
        f"-Xms{heap_mb}m",
        f"-Xmx{heap_mb}m",
        *_JVM_OPTIONS,
        f"-Djava.io.tmpdir={home / 'tmp'}",
        f"-Dopensearch.path.home={home}",
        f"-Dopensearch.path.conf={home / 'config'}",
        *jvm_options,
        "org.opensearch.bootstrap.OpenSearch",
    ]
    with log_file.open("wb") as output:
        os.fchmod(output.fileno(), 0o600)  # It names indexes, and quotes pages and queries.
        # The shell leaves at once, so the node is no child of ours and shares none of our pipes.
        shell = subprocess.run(
            ["/bin/sh", "-c", '"$@" >&2 & echo $!', "sh", *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output,
            cwd=home,
            # Neither the caller's secrets nor their JAVA_TOOL_OPTIONS; file names in UTF-8.
            env={"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"},
            start_new_session=True,
            check=True,
            **as_node_user(),
        )
    return psutil.Process(int(shell.stdout))


def end(process: psutil.Process) -> None:
    """Ask first. Killing loses nothing that was acknowledged, but slows the next start."""
    with suppress(psutil.NoSuchProcess):
        for signal in (process.terminate, process.kill):
            signal()
            backoff = Backoff(_STOP_SECONDS, pause=0.05)
            while backoff.wait():
                if not is_alive(process):
                    return
