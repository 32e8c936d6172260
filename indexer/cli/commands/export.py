"""`warcdex export`"""

from pathlib import Path

from indexer.cli.options.flag_groups import with_settings
from indexer.cli.options.run_flags import AsJson, Inputs, with_flags
from indexer.document.exports import file_ending
from indexer.run.options import RunOptions
from indexer.sinks.files.destination import ExportDestination


@with_flags(without=["prune"])
@with_settings("export", ExportDestination)
def export(
    options: RunOptions, export: ExportDestination, inputs: Inputs, as_json: AsJson = False
) -> None:
    """Write archives' pages as JSON lines, Parquet, protobuf or XML.

    It needs no server. If a run stops, the same command resumes it.
    """
    from indexer import export_archives
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary

    with progress_display() as show:
        summary = export_archives(inputs, **vars(export), options=options, on_progress=show)
    files = Path(export.to, f"*{file_ending(export.format, export.compression)}")
    show_summary(summary, as_json, export.verb, f"The documents are in {files}")
