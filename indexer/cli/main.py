"""The `warcdex` command."""

import sys

import typer

from indexer.cli import export, index, node, search, template
from indexer.cli.console import show_error, show_notices
from indexer.document.errors import WarcdexError

app = typer.Typer(
    help="Turn web archives into a search index.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Plain help needs no import of rich, which would double the time to answer.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.command()(index.index)
app.command()(export.export)
app.command()(search.search)
app.add_typer(template.app, name="template")
app.add_typer(node.app, name="node")


def main() -> None:
    show_notices()
    try:
        app(prog_name="warcdex")
    except WarcdexError as error:
        show_error(str(error))
        sys.exit(error.exit_status)
