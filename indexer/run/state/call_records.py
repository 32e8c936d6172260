"""What each call on a run folder set out to do, and how far it is."""

import json
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from indexer.cluster.progress import OnProgress, Progress
from indexer.common.errors import SetupError
from indexer.common.settings import kept_values
from indexer.common.storage import fingerprint, publish_once, publishing
from indexer.document.shard import Columns, Part, Shard
from indexer.run.destinations import stored_form
from indexer.run.enrichment import kept_enrichment
from indexer.run.options import RunOptions
from indexer.run.state.heartbeat import beating, is_alive
from indexer.run.state.resume import Account
from indexer.sinks.destination import Destination
from indexer.sources.inputs import source_of


@dataclass(kw_only=True)
class Call:
    target: dict[str, Any]
    """The destination's kind and settings."""
    destination: str
    """Its identity."""
    settings: str
    corpus: str
    """Names the list of the shards of all batches."""
    options: dict[str, Any]
    host: str = field(default_factory=socket.gethostname)
    pid: int = field(default_factory=os.getpid)
    started: float = field(default_factory=time.time)
    updated: float = 0
    ended: bool = False
    stage: str = "Starting"
    share_done: float = 0
    pages: int = 0
    pages_per_second: float = 0

    @property
    def is_running(self) -> bool:
        return not self.ended and is_alive(self.host, self.pid, self.updated)


def read_calls(folder: Path) -> list[Call]:
    """The latest last."""
    calls = [Call(**json.loads(path.read_bytes())) for path in folder.glob("calls/*.json")]
    return sorted(calls, key=lambda call: call.started)


def read_corpus(folder: Path, call: Call) -> list[Shard]:
    def shard(
        path: str, size: int, stamp: str, companions: list[Any], part: list[int], *columns: str
    ) -> Shard:
        beside = tuple(shard(*each) for each in companions)
        span = Part(*part) if part else None
        kind = source_of(path).shard_type
        return kind(path, size, stamp, beside, span, Columns(*columns), stored_as=path)

    stored = orjson.loads((folder / "inputs" / f"{call.corpus}.json").read_bytes())
    return [shard(*each) for each in stored]


def _store_corpus(folder: Path, corpus: list[Shard]) -> str:
    def stored(shard: Shard) -> list[Any]:
        companions = list(map(stored, shard.companions))
        part, columns = list(shard.part or ()), shard.columns if any(shard.columns) else ()
        return [shard.source_file, shard.size, shard.stamp, companions, part, *columns]

    name = fingerprint([shard.key for shard in corpus])
    publish_once(folder / "inputs" / f"{name}.json", orjson.dumps(list(map(stored, corpus))))
    return name


@contextmanager
def recording_call(
    account: Account,
    destination: Destination,
    corpus: list[Shard],
    options: RunOptions,
    on_progress: OnProgress | None,
) -> Iterator[OnProgress]:
    """Keeps the call's file up to date with the progress that passes through."""
    folder = account.folder.path
    call = Call(
        target=stored_form(destination),
        destination=account.destination,
        settings=account.settings,
        corpus=_store_corpus(folder, corpus),
        options=kept_values(options) | kept_enrichment(options),
    )
    path, stage_started = folder / "calls" / f"{secrets.token_hex(8)}.json", time.monotonic()

    def note(progress: Progress) -> None:
        nonlocal stage_started
        if progress.stage != call.stage:
            call.stage, stage_started = progress.stage, time.monotonic()
        call.share_done = progress.bytes_done / progress.bytes_total
        call.pages = progress.pages or 0
        call.pages_per_second = call.pages / max(time.monotonic() - stage_started, 0.001)
        if on_progress:
            on_progress(progress)

    def save() -> None:
        call.updated = time.time()
        with publishing(path) as file:
            file.write(json.dumps(vars(call), default=list).encode())

    save()
    was_refused = False
    try:
        with beating(save):
            yield note
    except SetupError:
        was_refused = not account.folder.ledger.has_grown
        raise
    finally:
        call.ended = True
        with suppress(OSError):
            # `status`, `retry` and `finalize` must not go by a call that has changed nothing.
            path.unlink() if was_refused else save()
