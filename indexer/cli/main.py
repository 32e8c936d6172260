"""The `warcdex` command."""

import gc
import os
import sys
import traceback
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from indexer.cli.chatnoir import ChatNoirCommand, ServerCommand, with_command
from indexer.cli.commands import (
    captures,
    enricher,
    export,
    finalize,
    get,
    index,
    inspect,
    links,
    migrate,
    node,
    postings,
    prepare,
    remove,
    report,
    retry,
    search,
    serve,
    status,
    template,
    wikipedia,
)
from indexer.cli.options.config import command_in, commands_in, read_config
from indexer.cli.options.flag_defaults import defaults_for
from indexer.cli.options.typed_secrets import private_arguments
from indexer.cli.output.console import (
    KNOWN_FLAGS,
    prepare_streams,
    show_details,
    show_error,
    show_notices,
)
from indexer.cli.output.examples import EXAMPLES
from indexer.cli.output.sections import SectionedCommand
from indexer.common.errors import WarcdexError
from indexer.common.log import log_detail

app = typer.Typer(
    help="Turn web archives into a search index.",
    epilog="Start with `warcdex index FOLDER`, and then `warcdex search WORDS`. "
    "Each command's --help has examples.\n\n"
    "A warcdex.toml in the working directory gives defaults for flags. "
    "WARCDEX_CONFIG names another file.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Plain help needs no import of rich, which would double the time to answer.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.command(cls=ChatNoirCommand)(index.index)
app.command(cls=ChatNoirCommand)(export.export)
app.command(cls=search.SearchCommand)(search.search)
app.command(cls=ServerCommand)(captures.captures)
app.command(cls=ServerCommand)(get.get)
app.command(cls=ServerCommand)(serve.serve)
app.command(cls=ServerCommand)(report.report)
app.command(cls=SectionedCommand)(inspect.inspect)
app.command(cls=SectionedCommand)(links.links)
app.command(cls=ChatNoirCommand)(prepare.prepare)
app.command(cls=ServerCommand)(status.status)
app.command(cls=ServerCommand)(retry.retry)
app.command(cls=ServerCommand)(finalize.finalize)
app.command(cls=ServerCommand)(migrate.migrate)
app.command(cls=ServerCommand)(remove.remove)
app.add_typer(postings.app, name="postings")
app.add_typer(enricher.app, name="enricher")
app.add_typer(template.app, name="template")
app.add_typer(node.app, name="node")
app.add_typer(wikipedia.app, name="wikipedia")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"warcdex {version('warcdex')}")
        raise typer.Exit


@app.callback()
def _main_flags(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version and exit.")
    ] = False,
    _verbose: Annotated[
        bool,
        typer.Option(
            "--verbose",
            callback=show_details,
            expose_value=False,
            help="Also print details and tracebacks.",
        ),
    ] = False,
) -> None:
    pass


def root_command() -> Any:
    """With `--verbose` and examples for every command."""
    root = typer.main.get_command(app)
    (flag,) = (parameter for parameter in root.params if "--verbose" in parameter.opts)
    for words, command in commands_in(root):
        command.examples = EXAMPLES.get(words, ())
        command.params.append(flag)
        KNOWN_FLAGS.update(name for parameter in command.params for name in parameter.opts)
    return root


def _help_asked_by(arguments: list[str]) -> str | None:
    """For a command's name and `--help` alone. To parse even that flag, typer imports pydantic."""
    if arguments[-1:] not in (["--help"], ["-h"]):
        return None
    command = root_command()
    context = typer.Context(command, info_name="warcdex", **command.context_settings)
    for name in arguments[:-1]:
        inner = command.get_command(context, name) if isinstance(command, TyperGroup) else None
        if inner is None:
            return None
        command, context = inner, typer.Context(inner, info_name=name, parent=context)
    return str(command.get_help(context))


def _run(arguments: list[str]) -> None:
    root = root_command()
    config, defaults = read_config(root), {}
    if found := command_in(root, arguments):
        name, command = found
        defaults = defaults_for(config, name, command, arguments)
        for word in reversed(name.split()):
            defaults = {word: defaults}
    root(arguments, prog_name="warcdex", default_map=defaults, obj=config)


def main() -> None:
    arguments = private_arguments()
    # Dask imports NumPy, whose threads would start on every core and spin for nothing.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # Importing Dask would set off hundreds of collections.
    prepare_streams()
    if text := _help_asked_by(arguments):
        print(text)
        return
    show_notices()
    if arguments[:1] == ["--verbose"]:  # The command is told by the first word.
        show_details(True)
        del arguments[0]
    try:
        _run(with_command(arguments))
    except WarcdexError as error:
        log_detail(traceback.format_exc().rstrip())
        show_error(str(error))
        sys.exit(error.exit_status)
    finally:
        gc.freeze()  # Collecting Dask's objects on the way out takes a quarter of a second.
