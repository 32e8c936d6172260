"""`warcdex retry`"""

from typing import Annotated, Any

import typer

from indexer.cli.options.run_flags import AsJson, RunFolder, find_run, with_flags
from indexer.cli.options.server_options import with_place_flags, with_security_flags
from indexer.cluster.options import ClusterOptions
from indexer.run.options import RunOptions
from indexer.servers.elasticsearch.security import Security


@with_flags(ClusterOptions, "max_downloads", "device", "enrich_timeout", "enrich_retries")
@with_security_flags
@with_place_flags
def retry(
    context: typer.Context,
    options: RunOptions,
    security: Security,
    destination: dict[str, Any],
    folder: RunFolder = None,
    urls: Annotated[
        list[str] | None,
        typer.Argument(metavar="[URL]", help="Inputs whose URL has a query or a password."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Try a run's failed pages again."""
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary
    from indexer.run.operations.retry import retry
    from indexer.sources.remote import is_url

    urls = urls or []
    if folder and is_url(folder):
        urls, folder = [folder, *urls], None
    history = find_run(context, folder, destination, security)
    with progress_display() as show:
        summary = retry(history, options, show, urls)
    if as_json or summary.records or summary.errors:
        show_summary(summary, as_json, history.destination.retry_verb)
    else:
        print("No record of this run has failed.")
