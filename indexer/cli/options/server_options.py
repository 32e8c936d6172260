"""The options that name a search server, the way in, and an index on it."""

from typing import Annotated

import typer

from indexer.cli.options.flag_groups import with_declared, with_settings
from indexer.common.settings import settings_of
from indexer.run.destinations import NAMED
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX as DEFAULT_INDEX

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
IndexOption = Annotated[
    str, typer.Option("--index", metavar="NAME", help="The index, or an alias.")
]
_OF_DESTINATIONS = {each.name: each for kind in NAMED for each in settings_of(kind)}

# The parameter `destination` gets the keywords for `named_destination`.
with_destination_flags = with_declared("destination", dict, _OF_DESTINATIONS.values())
_PLACES = [each for each in _OF_DESTINATIONS.values() if each.section in ("", "Options")]
with_place_flags = with_declared("destination", dict, _PLACES)
"""Only those that say which one is meant."""
with_security_flags = with_settings("security", Security, prefix="es_")
