"""How `status`, `retry` and `finalize` are told their run: by its folder or its destination."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.common.errors import SetupError
from indexer.run.destinations import named_destination
from indexer.servers.elasticsearch.security import Security

if TYPE_CHECKING:
    from indexer.run.state.history import History

RunFolder = Annotated[
    str | None,
    typer.Argument(
        metavar="[RUN_DIR]",
        help="A run folder, or a folder that a run has filled. Without it, the flags name the "
        "destination.",
    ),
]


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
