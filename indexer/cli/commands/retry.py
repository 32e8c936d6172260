"""`warcdex retry`"""

from typing import Annotated

import typer

from indexer.cli.options.run_flags import AsJson, RunDir, with_flags
from indexer.cli.options.server_options import with_security_flags
from indexer.cluster.options import ClusterOptions
from indexer.run.options import RunOptions
from indexer.servers.elasticsearch.security import Security


@with_flags(ClusterOptions, "max_downloads", "enrich_timeout", "enrich_retries")
@with_security_flags
def retry(
    options: RunOptions,
    security: Security,
    folder: RunDir,
    urls: Annotated[
        list[str] | None,
        typer.Argument(metavar="[URL]", help="Inputs whose URL has a query or a password."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Do the records in a run's failure log again."""
    from indexer.cli.commands.postings_runs import merged_if_postings, sink_of
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary
    from indexer.run.operations.retry import retry
    from indexer.run.state.history import History

    with progress_display() as show:
        history = History(folder)
        sink = sink_of(history, security)
        summary = merged_if_postings(retry(history, sink, options, show, urls or ()), sink, show)
    if as_json or summary.records or summary.errors:
        show_summary(summary, as_json, "recovered")
    else:
        print("No record of this run has failed.")
