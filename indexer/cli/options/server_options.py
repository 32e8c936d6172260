"""The options that name a search server, the way in, and an index on it."""

import inspect
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from indexer.cli.options.flag_groups import flag_group
from indexer.servers.elasticsearch.security import VARIABLE_PREFIX, Security

DEFAULT_INDEX = "warcdex"

EsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--es",
        metavar="URL",
        help="Elasticsearch or OpenSearch: HOST, HOST:PORT or a URL. Repeat it, or use commas, "
        "for several nodes. Without it, the local node.",
    ),
]
SolrOption = Annotated[
    str | None,
    typer.Option("--solr", metavar="URL", help="Solr in place of --es; --index is the collection."),
]
KafkaOption = Annotated[
    list[str] | None,
    typer.Option("--kafka", metavar="BROKERS", help="Kafka in place of --es: HOST:PORT,…"),
]
TopicOption = Annotated[str | None, typer.Option(metavar="NAME", help="The topic, with --kafka.")]
IndexOption = Annotated[
    str, typer.Option("--index", metavar="NAME", help="The index, or an alias.")
]
IdFromOption = Annotated[
    Literal["record", "url"],
    typer.Option(help="Keep every capture, or only the newest of each address."),
]


def _flag(field: str, metavar: str, meaning: str) -> Any:
    meaning = f"{meaning} Or set {VARIABLE_PREFIX}{field.upper()}."
    return typer.Option(f"--es-{field.replace('_', '-')}", metavar=metavar, help=meaning)


def _security_flags(
    api_key: Annotated[str | None, _flag("api_key", "KEY", "An API key.")] = None,
    user: Annotated[str | None, _flag("user", "NAME", "An account on the server.")] = None,
    password: Annotated[str | None, _flag("password", "TEXT", "Its password.")] = None,
    ca_file: Annotated[Path | None, _flag("ca_file", "PATH", "The server's CA.")] = None,
    ca_fingerprint: Annotated[
        str | None, _flag("ca_fingerprint", "HEX", "That certificate's SHA-256.")
    ] = None,
    cloud_id: Annotated[
        str | None, _flag("cloud_id", "ID", "An Elastic Cloud deployment, in place of --es.")
    ] = None,
) -> None:
    """Only the signature is used. Each parameter is a field of Security."""


with_security_flags = flag_group(
    "security", Security, list(inspect.signature(_security_flags).parameters.values())
)
