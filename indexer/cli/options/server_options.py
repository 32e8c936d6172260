"""The options that name a search server, the way in, and an index on it."""

from typing import Annotated, Literal

import typer

from indexer.cli.options.flag_groups import with_settings
from indexer.servers.elasticsearch.security import Security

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

with_security_flags = with_settings("security", Security, prefix="es_")
