"""The `warcdex` command."""

import sys

import typer

from indexer.cli import export, index, inspect, node, search, template
from indexer.cli.chatnoir import ChatNoirCommand, with_command
from indexer.cli.console import prepare_streams, show_error, show_notices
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
app.command(cls=ChatNoirCommand)(index.index)
app.command(cls=ChatNoirCommand)(export.export)
app.command()(search.search)
app.command()(inspect.inspect)
app.add_typer(template.app, name="template")
app.add_typer(node.app, name="node")


def main() -> None:
    prepare_streams()
    show_notices()
    try:
        app(with_command(sys.argv[1:]), prog_name="warcdex")
    except WarcdexError as error:
        show_error(str(error))
        sys.exit(error.exit_status)
