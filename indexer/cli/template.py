"""`warcdex template`: put the index template on a cluster, or print it."""

import json
from typing import Annotated

import typer

from indexer.cli.server_options import DEFAULT_INDEX, EsOption
from indexer.document.field_style import FieldStyle

app = typer.Typer(help="Put the index template on a cluster, or print it.", no_args_is_help=True)

PatternOption = Annotated[
    str,
    typer.Option(
        "--index", metavar="NAME", help="The index it applies to, or a pattern such as 'crawl-*'."
    ),
]
StyleOption = Annotated[
    FieldStyle, typer.Option(help="Name fields body_lang.en, or body_lang_en for chatnoir-web.")
]


@app.command()
def install(
    es: EsOption = None,
    index: PatternOption = DEFAULT_INDEX,
    field_style: StyleOption = FieldStyle.DOT,
) -> None:
    """Install the template, for indexes that you create yourself."""
    from indexer.engine.connection import Server, session
    from indexer.engine.names import check_index_name
    from indexer.engine.template import install_template, template_for_cluster

    check_index_name(index, wildcards=True)
    server = Server.at(es or ())
    with session(server) as client:
        name = install_template(client, template_for_cluster(client, index, field_style))
    print(f"Installed the template '{name}' on {server}, for new indexes named '{index}'.")


@app.command()
def show(
    es: Annotated[
        list[str] | None,
        typer.Option("--es", metavar="URL", help="Use the analysis plugins of this cluster."),
    ] = None,
    index: PatternOption = DEFAULT_INDEX,
    field_style: StyleOption = FieldStyle.DOT,
) -> None:
    """Print the template as a body for PUT _index_template."""
    from indexer.engine.connection import Server, session
    from indexer.engine.template import build_template, template_for_cluster

    if es:
        with session(Server.at(es)) as client:
            template = template_for_cluster(client, index, field_style)
    else:
        template = build_template(index, style=field_style)
    print(json.dumps(template, indent=2))
