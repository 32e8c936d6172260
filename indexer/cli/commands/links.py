"""`warcdex links`, and the `--links` of `index` and `export`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from indexer.cli.options.run_flags import AsJson, with_flags
from indexer.cli.options.values import own_command
from indexer.cluster.options import ClusterOptions
from indexer.common.errors import SetupError
from indexer.common.settings import names_in
from indexer.common.storage import user_path
from indexer.run.options import BatchOptions, RunOptions, SelectionOptions
from indexer.sources.options import RemoteOptions

if TYPE_CHECKING:
    from indexer.passes.links.driver import LinkSummary

LinksFlag = Annotated[
    bool,
    typer.Option(
        "--links",
        help="First make page ranks and anchor texts from the inputs' links.",
        rich_help_panel="Side files",
    ),
]


@with_flags(
    *(SelectionOptions, RemoteOptions, ClusterOptions, BatchOptions, "scratch_dir"),
    without=["languages", "partitions", "batches", "batch_num"],
)
def links(
    options: RunOptions,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="Archives or dumps: files, folders, globs or URLs."),
    ],
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the side files.")],
    level: Annotated[
        Literal["page", "host"], typer.Option(help="Rank each page, or each host.")
    ] = "page",
    # Taken so that the refusal can say what to do.
    batches: Annotated[int | None, typer.Option(hidden=True)] = None,
    batch_num: Annotated[int | None, typer.Option(hidden=True)] = None,
    as_json: AsJson = False,
) -> None:
    """Make page ranks and anchor texts from the inputs' links."""
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_summary
    from indexer.passes.links.driver import link_archives

    options = replace(options, batch_num=batch_num)
    with progress_display() as show:
        summary = link_archives(inputs, to, level=level, options=options, on_progress=show)
    flags = ["--pageranks", str(to / "pageranks"), "--anchortexts", str(to / "anchors")]
    use = f"Index the pages with them:\n  {own_command(['index', 'ARCHIVES', *flags])}"
    show_summary(summary, as_json, "read as pages", f"{_graph_line(summary, level)}\n{use}")


def with_own_links(
    inputs: list[str], options: RunOptions, usual_run_dir: Path, as_json: bool
) -> RunOptions:
    """The options of a run, with the side files that the links of its inputs give."""
    from indexer.cli.output.console import show_notice
    from indexer.cli.output.progress import progress_display
    from indexer.cli.output.summary import show_errors, show_summary
    from indexer.passes.links.driver import link_archives
    from indexer.run.state.counts import Summary

    if options.pageranks:
        raise SetupError("--links makes page ranks of its own. Leave it out, or --pageranks.")
    run_dir = user_path(options.run_dir or usual_run_dir)
    to = run_dir / "links"
    with progress_display() as show:
        made = link_archives(
            inputs, to, options=replace(options, run_dir=run_dir), on_progress=show
        )
    if made.errors and as_json:
        shards = made.shards_done + made.shards_resumed + made.shards_left
        nothing_loaded = Summary(shards_left=shards, seconds=made.seconds, errors=made.errors)
        show_summary(replace(nothing_loaded, run_dir=str(run_dir)), as_json, "")
    show_errors(made.errors)
    show_notice(_graph_line(made, "page"))
    anchors = [to / "anchors"] if made.pages_with_anchors else []
    return replace(
        options, pageranks=to / "pageranks", anchortexts=[*names_in(options.anchortexts), *anchors]
    )


def _graph_line(summary: "LinkSummary", level: str) -> str:
    return (
        f"Ranked {level}s: {summary.nodes:,}. Links: {summary.links:,}. "
        f"Redirects: {summary.redirects:,}. "
        f"Pages with anchor texts: {summary.pages_with_anchors:,}."
    )
