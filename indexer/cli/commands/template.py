"""`warcdex template`: put the index template on a cluster, or print it."""

import json
from typing import Annotated

import typer

from indexer.cli.chatnoir import ServerCommand
from indexer.cli.options.flag_groups import option_of
from indexer.cli.options.server_options import EsOption, with_security_flags
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.id_scheme import IdScheme
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import DEFAULT_INDEX, SinkOptions
from indexer.sinks.elasticsearch.destination import IndexDestination

app = typer.Typer(help="Put the index template on a cluster, or print it.", no_args_is_help=True)

PatternOption = Annotated[
    str,
    typer.Option(
        "--index", metavar="NAME", help="The index it applies to, or a pattern such as 'crawl-*'."
    ),
]
IdFromOption = Annotated[IdScheme, option_of(IndexDestination, "id_from")]
StyleOption = Annotated[FieldStyle, option_of(SinkOptions, "field_style")]


@app.command(cls=ServerCommand)
@with_security_flags
def install(
    security: Security,
    es: EsOption = None,
    index: PatternOption = DEFAULT_INDEX,
    field_style: StyleOption = FieldStyle.DOT,
    id_from: IdFromOption = IdScheme.RECORD,
) -> None:
    """Install the template, for indexes that you create yourself."""
    from indexer.servers.elasticsearch.connection import Server, session
    from indexer.servers.elasticsearch.installing import install_template, template_for_cluster
    from indexer.servers.elasticsearch.names import check_index_name

    check_index_name(index, wildcards=True)
    server = Server.at(es or (), security)
    with session(server) as client:
        template = template_for_cluster(client, index, field_style, id_from)
        name = install_template(client, template)
    print(f"Installed the template '{name}' on {server}, for new indexes named '{index}'.")


@app.command(cls=ServerCommand)
@with_security_flags
def show(
    security: Security,
    es: Annotated[
        list[str] | None,
        typer.Option("--es", metavar="URL", help="Fit it to this cluster's plugins and templates."),
    ] = None,
    index: PatternOption = DEFAULT_INDEX,
    field_style: StyleOption = FieldStyle.DOT,
    id_from: IdFromOption = IdScheme.RECORD,
) -> None:
    """Print the template as a body for PUT _index_template."""
    from indexer.servers.elasticsearch.connection import Server, session
    from indexer.servers.elasticsearch.installing import template_for_cluster, with_theirs
    from indexer.servers.elasticsearch.template import build_template

    if es or security.cloud_id:
        with session(Server.at(es or (), security)) as client:
            ours = template_for_cluster(client, index, field_style, id_from)
            template = with_theirs(client, ours)
    else:
        template = build_template(index, style=field_style, scheme=id_from)
    print(json.dumps(template, indent=2))
