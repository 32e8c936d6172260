"""Where a run's documents go, in the form that its folder remembers. It holds no secret."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.common.extras import require_extra
from indexer.common.storage import OWN_FOLDER, fingerprint, user_path
from indexer.document.field_style import FieldStyle
from indexer.run.options import RunOptions
from indexer.servers.elasticsearch.security import Security
from indexer.servers.local_node.paths import data_dir
from indexer.sinks.files.sink import export_sink
from indexer.sinks.sink import Sink

if TYPE_CHECKING:
    from indexer.servers.elasticsearch.connection import Server
    from indexer.sinks.elasticsearch.sink import ElasticsearchSink


@dataclass(frozen=True)
class ExportTarget:
    to: str
    format: str = "jsonl"
    compression: str | None = None

    @classmethod
    def at(
        cls, folder: str | PathLike[str], format: str = "jsonl", compression: str | None = None
    ) -> "ExportTarget":
        return cls(str(user_path(folder).absolute()), format, compression)

    def __str__(self) -> str:
        return f"the export in {self.to}"

    def run_dir(self) -> Path:
        return Path(self.to, OWN_FOLDER, "run")

    def sink(self, options: RunOptions, security: Security | None = None) -> Sink:
        style = FieldStyle.named(options.field_style)
        return export_sink(Path(self.to), self.format, self.compression, style)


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
        from indexer.servers.elasticsearch.connection import Server

        if not (es or security.with_environment().cloud_id):
            return cls([], index)
        return cls.on(Server.at(es, security), index)

    def __str__(self) -> str:
        return f"the index {self.index} on {', '.join(self.es) or 'the local node'}"

    def run_dir(self) -> Path:
        return _run_dir(self.index, fingerprint(self.es) if self.es else "local")

    def sink(
        self,
        options: RunOptions,
        security: Security | None = None,
        server: "Server | None" = None,
        **loading: Any,
    ) -> "ElasticsearchSink":
        # Importing the client takes most of a second, which an export need not pay.
        from indexer.servers.elasticsearch.connection import Server
        from indexer.sinks.elasticsearch.sink import ElasticsearchSink

        return ElasticsearchSink(
            server or Server.at(self.es, security),
            self.index,
            style=FieldStyle.named(options.field_style),
            id_from=self.id_from,
            uuid_prefix=options.uuid_prefix,
            **loading,
        )


@dataclass(frozen=True)
class SolrTarget:
    solr: str
    collection: str

    @classmethod
    def named(cls, solr: str, collection: str) -> "SolrTarget":
        from indexer.servers.solr.server import SolrServer

        return cls(SolrServer.at(solr).url, collection)

    def __str__(self) -> str:
        return f"the collection {self.collection} on {self.solr}"

    def run_dir(self) -> Path:
        return _run_dir(self.collection, fingerprint("solr", self.solr))

    def sink(
        self,
        options: RunOptions,
        security: Security | None = None,
        typed: str | None = None,
        **loading: Any,
    ) -> Sink:
        """As `typed`, the address may hold the credentials."""
        from indexer.servers.solr.server import SolrServer
        from indexer.sinks.solr.sink import SolrSink

        return SolrSink(SolrServer.at(typed or self.solr), self.collection, **loading)


@dataclass(frozen=True)
class KafkaTarget:
    brokers: str
    topic: str

    @classmethod
    def named(cls, brokers: str | Sequence[str], topic: str) -> "KafkaTarget":
        require_extra("kafka", "`kafka`")
        from indexer.servers.kafka.brokers import broker_list

        return cls(broker_list(brokers), topic)

    def __str__(self) -> str:
        return f"the topic {self.topic} on {self.brokers}"

    def run_dir(self) -> Path:
        return _run_dir(self.topic, fingerprint("kafka", self.brokers))

    def sink(self, options: RunOptions, security: Security | None = None, **loading: Any) -> Sink:
        require_extra("kafka", "`kafka`")
        from indexer.servers.kafka.brokers import Brokers
        from indexer.sinks.kafka.sink import KafkaSink

        return KafkaSink(Brokers.at(self.brokers, options.kafka_config), self.topic, **loading)


def _run_dir(name: str, server: str) -> Path:
    plain = re.sub(r"[^\w.-]", "_", name)[:40]
    return data_dir() / "runs" / f"{plain}-{server}"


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


Target = ExportTarget | IndexTarget | SolrTarget | KafkaTarget | PostingsTarget

# By the field that tells each from those after it.
_KINDS: dict[str, type[Target]] = {
    "analysis": PostingsTarget,
    "to": ExportTarget,
    "solr": SolrTarget,
    "topic": KafkaTarget,
    "index": IndexTarget,
}


def target_from(stored: dict[str, Any]) -> Target:
    return next(kind(**stored) for field, kind in _KINDS.items() if field in stored)
