"""`warcdex export`"""

from pathlib import Path
from typing import Annotated

import typer

from indexer.cli.commands.links import LinksFlag, with_own_links
from indexer.cli.options.run_flags import AsJson, Inputs, with_run_flags
from indexer.document.exports import COMPRESSIONS, FORMATS, file_ending
from indexer.run.options import RunOptions


@with_run_flags
def export(
    options: RunOptions,
    inputs: Inputs,
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the files.")],
    format: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(FORMATS)}.")
    ] = "jsonl",
    compression: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{' or '.join(COMPRESSIONS)}. Without it Parquet has zstd, and the others none.",
        ),
    ] = None,
    links: LinksFlag = False,
    as_json: AsJson = False,
) -> None:
    """Write archives' pages as JSON lines, Parquet, protobuf or XML."""
    from indexer import export_archives
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary
    from indexer.run.targets import ExportTarget

    if links:
        target = ExportTarget.at(to, format, compression)
        target.sink(options)  # A wrong call is refused before the links take their time.
        options = with_own_links(inputs, options, target.run_dir(), as_json)
    with progress_display() as show:
        summary = export_archives(
            inputs, to, format=format, compression=compression, options=options, on_progress=show
        )
    files = to / f"*{file_ending(format, compression)}"
    show_summary(summary, as_json, "exported", f"The documents are in {files}")
