"""`warcdex index`"""

from typing import Annotated, Any

import typer

from indexer.cli.run_flags import AsJson, Inputs, with_run_flags
from indexer.cli.server_options import DEFAULT_INDEX, EsOption, IndexOption
from indexer.cli.values import byte_size, duration, own_command
from indexer.run.options import RunOptions


def _retries(subject: str) -> Any:
    return typer.Option(min=-1, metavar="N", help=f"Retries in a row for {subject}; -1 for no end.")


def _time(meaning: str) -> Any:
    return typer.Option(parser=duration, metavar="TIME", help=f"{meaning}, as in 30s.")


@with_run_flags
def index(
    options: RunOptions,
    inputs: Inputs,
    es: EsOption = None,
    index: IndexOption = DEFAULT_INDEX,
    index_shards: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Index shards of a new index.")
    ] = None,
    bulk_docs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most documents in one request.")
    ] = None,
    bulk_bytes: Annotated[
        int | None,
        typer.Option(parser=byte_size, metavar="SIZE", help="The most in one request, as in 5mb."),
    ] = None,
    bulk_retries: Annotated[int | None, _retries("refused documents")] = None,
    bulk_retry_wait: Annotated[float | None, _time("The pause before each such retry")] = None,
    es_timeout: Annotated[float | None, _time("How long to wait for an answer")] = None,
    es_retries: Annotated[int | None, _retries("an unanswered request")] = None,
    as_json: AsJson = False,
) -> None:
    """Load the pages of archives into a search index."""
    from indexer import index_archives
    from indexer.cli.progress import progress_display
    from indexer.cli.summary import show_summary
    from indexer.engine.connection import Server

    with progress_display() as show:
        summary = index_archives(
            inputs,
            es=es or (),
            index=index,
            index_shards=index_shards,
            bulk_docs=bulk_docs,
            bulk_bytes=bulk_bytes,
            bulk_retries=bulk_retries,
            bulk_retry_wait=bulk_retry_wait,
            es_timeout=es_timeout,
            es_retries=es_retries,
            options=options,
            on_progress=show,
        )
    search = ["search", "your words"]
    if es:
        search += ["--es", Server.at(es).urls[0]]
    if index != DEFAULT_INDEX:
        search += ["--index", index]
    show_summary(summary, as_json, "indexed", f"Search the pages with:\n  {own_command(search)}")
