"""`warcdex links`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from indexer.cli.options.flag_groups import with_settings
from indexer.cli.options.run_flags import AsJson, with_flags
from indexer.cli.options.values import own_command
from indexer.cluster.options import ClusterOptions
from indexer.extract.options import SelectionOptions
from indexer.run.options import BatchOptions, RunOptions
from indexer.sinks.links import LinksDestination
from indexer.sources.options import RemoteOptions


@with_flags(
    *(SelectionOptions, RemoteOptions, ClusterOptions, BatchOptions, "scratch_dir"),
    without=["languages", "partitions", "batches", "batch_num", "revisits", "prune"],
)
@with_settings("side_files", LinksDestination)
def links(
    options: RunOptions,
    side_files: LinksDestination,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="Archives or dumps: files, folders, globs or URLs."),
    ],
    # Taken so that the refusal can say what to do.
    batches: Annotated[int | None, typer.Option(hidden=True)] = None,
    batch_num: Annotated[int | None, typer.Option(hidden=True)] = None,
    as_json: AsJson = False,
) -> None:
    """Make page ranks and anchor texts from the inputs' links."""
    from indexer import link_archives
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary

    options = replace(options, batch_num=batch_num)
    to, level = Path(side_files.to), side_files.level
    with progress_display() as show:
        summary = link_archives(inputs, to, level=level, options=options, on_progress=show)
    flags = ["--pageranks", str(to / "pageranks"), "--anchortexts", str(to / "anchors")]
    use = f"Index the pages with them:\n  {own_command(['index', 'ARCHIVES', *flags])}"
    show_summary(summary, as_json, side_files.verb, f"{summary.graph_line(level)}\n{use}")
