"""Where a run's documents go, in the form that its folder remembers. It holds no secret."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.document.field_style import FieldStyle
from indexer.document.storage import OWN_FOLDER, fingerprint
from indexer.engine.node.paths import data_dir
from indexer.engine.security import Security
from indexer.run.options import RunOptions
from indexer.sinks.jsonl import JsonLinesSink

if TYPE_CHECKING:
    from indexer.engine.connection import Server
    from indexer.sinks.elasticsearch import ElasticsearchSink


@dataclass(frozen=True)
class ExportTarget:
    to: str

    @classmethod
    def at(cls, folder: str | PathLike[str]) -> "ExportTarget":
        return cls(str(Path(folder).expanduser().absolute()))

    def __str__(self) -> str:
        return f"the export in {self.to}"

    def run_dir(self) -> Path:
        return Path(self.to, OWN_FOLDER, "run")

    def sink(self, options: RunOptions, security: Security | None = None) -> JsonLinesSink:
        return JsonLinesSink(Path(self.to), FieldStyle.named(options.field_style))


@dataclass(frozen=True)
class IndexTarget:
    es: Sequence[str]
    """Empty for the local node, whose port can change from one start to the next."""
    index: str
    id_from: str = "record"

    @classmethod
    def on(cls, server: "Server", index: str, id_from: str = "record") -> "IndexTarget":
        return cls([] if server.local else sorted(server.urls), index, id_from)

    @classmethod
    def named(cls, es: Sequence[str], index: str, security: Security) -> "IndexTarget":
        """Without starting the local node."""
        from indexer.engine.connection import Server

        if not (es or security.with_environment().cloud_id):
            return cls([], index)
        return cls.on(Server.at(es, security), index)

    def __str__(self) -> str:
        return f"the index {self.index} on {', '.join(self.es) or 'the local node'}"

    def run_dir(self) -> Path:
        name = re.sub(r"[^\w.-]", "_", self.index)[:40]
        return data_dir() / "runs" / f"{name}-{fingerprint(self.es) if self.es else 'local'}"

    def sink(
        self,
        options: RunOptions,
        security: Security | None = None,
        server: "Server | None" = None,
        **loading: Any,
    ) -> "ElasticsearchSink":
        # Importing the client takes most of a second, which an export need not pay.
        from indexer.engine.connection import Server
        from indexer.sinks.elasticsearch import ElasticsearchSink

        return ElasticsearchSink(
            server or Server.at(self.es, security),
            self.index,
            style=FieldStyle.named(options.field_style),
            id_from=self.id_from,
            uuid_prefix=options.uuid_prefix,
            **loading,
        )


@dataclass(frozen=True)
class PostingsTarget:
    """Its sink is in `postings`, a layer above."""

    to: str
    analysis: str
    """Names the stemmer and stop words, which the folder keeps."""

    def __str__(self) -> str:
        return f"the inverted index in {self.to}"

    def run_dir(self) -> Path:
        return Path(self.to, OWN_FOLDER, "run")


Target = ExportTarget | IndexTarget | PostingsTarget


def target_from(stored: dict[str, Any]) -> Target:
    if "analysis" in stored:
        return PostingsTarget(**stored)
    return ExportTarget(**stored) if "to" in stored else IndexTarget(**stored)
