"""`warcdex export`"""

from pathlib import Path
from typing import Annotated

import typer

from indexer.cli.links import LinksFlag, with_own_links
from indexer.cli.run_flags import AsJson, Inputs, with_run_flags
from indexer.run.options import RunOptions


@with_run_flags
def export(
    options: RunOptions,
    inputs: Inputs,
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the *.jsonl files.")],
    links: LinksFlag = False,
    as_json: AsJson = False,
) -> None:
    """Write the pages of archives as JSON lines, with no server."""
    from indexer import export_archives
    from indexer.cli.progress import progress_display
    from indexer.cli.summary import show_summary
    from indexer.run.targets import ExportTarget

    if links:
        options = with_own_links(inputs, options, ExportTarget.at(to).run_dir(), as_json)
    with progress_display() as show:
        summary = export_archives(inputs, to, options=options, on_progress=show)
    show_summary(summary, as_json, "exported", f"The documents are in {to / '*.jsonl'}")
