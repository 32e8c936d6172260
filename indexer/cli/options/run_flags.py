"""The arguments and flags that the commands with a run share."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.cli.options.flag_groups import with_settings
from indexer.common.errors import SetupError
from indexer.run.destinations import named_destination
from indexer.run.options import RunOptions
from indexer.servers.elasticsearch.security import Security

if TYPE_CHECKING:
    from indexer.run.state.history import History

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT", help="Archives, dumps or tables: files, folders, globs, URLs or kafka://."
    ),
]
RunFolder = Annotated[
    str | None,
    typer.Argument(
        metavar="[RUN_DIR]",
        help="The run folder that a summary names, or the folder of --to. Without it, give the "
        "flags that name the destination.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]

with_flags = partial(with_settings, "options", RunOptions)
with_run_flags = with_flags()


def find_run(
    context: typer.Context, folder: str | None, destination: dict[str, Any], security: Security
) -> "History":
    from indexer.run.state.history import History

    if folder is None:
        return History.of(named_destination(**destination, security=security))
    # The defaults of warcdex.toml give way to the folder.
    for name in destination:
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            raise SetupError(f"The run folder names the destination. Leave it out, or `{name}`.")
    return History(Path(folder), security=security)
