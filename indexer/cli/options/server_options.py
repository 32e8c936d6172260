"""The options that name a server, the way in, and an index on it."""

from typing import Annotated

import typer

from indexer.cli.options.flag_groups import option_of, with_declared, with_settings
from indexer.common.settings import settings_of
from indexer.run.destinations import NAMED
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.elasticsearch.destination import IndexDestination
from indexer.sinks.solr.destination import SolrDestination

HostOption = Annotated[
    str,
    typer.Option(
        "--host", metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in."
    ),
]
PortOption = Annotated[
    int,
    typer.Option("--port", metavar="N", min=0, max=65535, help="The port, or 0 for any free one."),
]
EsOption = Annotated[list[str] | None, option_of(IndexDestination, "es")]
SolrOption = Annotated[str | None, option_of(SolrDestination, "solr")]
IndexOption = Annotated[str, option_of(IndexDestination, "index")]
_OF_DESTINATIONS = {each.name: each for kind in NAMED for each in settings_of(kind)}

# The parameter `destination` gets the keywords for `named_destination`.
with_destination_flags = with_declared("destination", dict, _OF_DESTINATIONS.values())
_PLACES = [each for each in _OF_DESTINATIONS.values() if each.section in ("", "Options")]
with_place_flags = with_declared("destination", dict, _PLACES)
"""Only those that say which one is meant."""
with_security_flags = with_settings("security", Security, prefix="es_")
