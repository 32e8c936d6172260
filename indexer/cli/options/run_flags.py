"""The arguments and flags that the commands with a run share."""

from functools import partial
from typing import Annotated

import typer

from indexer.cli.options.flag_groups import with_settings
from indexer.run.options import RunOptions

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT", help="Archives, dumps or tables: files, folders, globs, URLs or kafka://."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]

with_flags = partial(with_settings, "options", RunOptions)
with_run_flags = with_flags()
