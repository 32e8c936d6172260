"""`warcdex prepare`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from indexer.cli.options.flag_groups import with_declared
from indexer.cli.options.run_flags import AsJson, Inputs, with_run_flags
from indexer.cli.options.server_options import with_destination_flags, with_security_flags
from indexer.common.errors import SetupError
from indexer.common.settings import settings_of
from indexer.run.destinations import named_destination
from indexer.run.options import NOT_IN_BATCHES, RunOptions
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.files.destination import ExportDestination


# One list of arguments serves this command and the next. Those for loading have no effect here.
@with_security_flags
@with_run_flags
@with_declared("export", dict, [s for s in settings_of(ExportDestination) if s.name != "to"])
@with_destination_flags
def prepare(
    options: RunOptions,
    security: Security,
    destination: dict[str, Any],
    export: dict[str, Any],
    inputs: Inputs,
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Prepare for an export to this folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Do the work that all batches share, before they start.

    It matches side files to pages, and reads pages for --near-duplicates. Give it the inputs and
    flags of the index or export command that will follow.
    """
    from indexer.cli.output.console import show_json
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_errors
    from indexer.run.driver import prepare
    from indexer.run.planning.plan import make_plan

    if options.links:
        raise SetupError(NOT_IN_BATCHES)
    filled = ExportDestination(to=to) if to else named_destination(**destination, security=security)
    with progress_display() as show:
        plan = make_plan(inputs, options)
        summary = prepare(plan, filled, options, show)
    if as_json:
        show_json(vars(summary))
    elif options.groups_duplicates:
        print(
            f"Shards to compare: {summary.shards_done:,} read in {summary.seconds:.1f} s, "
            f"{summary.shards_resumed:,} read earlier, {summary.shards_left:,} left."
        )
    elif plan.side_files:
        print(
            f"Signals of shards: {summary.shards_done:,} joined in {summary.seconds:.1f} s, "
            f"{summary.shards_resumed:,} joined earlier, {summary.shards_left:,} left."
        )
    else:
        print("There are no side files to join.")
    show_errors(summary.errors)
