"""`warcdex status`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.cli.options.run_flags import AsJson, RunFolder, find_run
from indexer.cli.options.server_options import with_place_flags, with_security_flags
from indexer.cli.output.console import printable, show_json, with_flag_names
from indexer.common.errors import WarcdexError
from indexer.servers.elasticsearch.security import Security

if TYPE_CHECKING:
    from indexer.run.operations.status import BatchStatus, Status


@with_security_flags
@with_place_flags
def status(
    context: typer.Context,
    security: Security,
    destination: dict[str, Any],
    folder: RunFolder = None,
    verify: Annotated[
        bool,
        typer.Option("--verify", help="Check for lost pages, and mark their shards as not done."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show how far a run is, by batch, with its counts and failures."""
    from indexer.run.operations.status import run_status

    found = run_status(find_run(context, folder, destination, security), verify)
    if as_json:
        show_json(asdict(found))
    else:
        print(printable("\n".join(_lines(found))), flush=True)
    if found.shards_reopened:
        raise WarcdexError(
            f"The destination has lost documents, so {found.shards_reopened:,} shards were "
            "reopened. Run the command that began this run again."
        )


def _lines(found: "Status") -> list[str]:
    from indexer.cli.output.summary import count_lines

    table = [["batch", "state", "shards", "indexed", "failed", "pages/s", ""]]
    table += map(_row, found.batches)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [f"Into {found.destination}", ""]
    lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    lines += ["", *count_lines(found, "indexed", found.run_dir)]
    lines.append(f"Shards: {found.shards_done:,} done, {found.shards_left:,} left.")
    if found.shards_reopened == 0:
        lines.append("No finished shard was found to have lost documents.")
    if found.failures:
        lines += ["", "Failures, which `warcdex retry` does again:"]
        lines += [
            with_flag_names("  {file}, offset {offset}, {id}: {reason}".format(**f))
            for f in found.failures
        ]
    return lines


def _row(batch: "BatchStatus") -> list[str]:
    return [
        str(batch.batch),
        batch.state,
        f"{batch.shards_done:,} of {batch.shards_done + batch.shards_left:,}",
        f"{batch.indexed:,}",
        f"{batch.failed:,}",
        f"{batch.pages_per_second:,.0f}" if batch.pages_per_second else "",
        f"{batch.stage}: {batch.share_done:.0%}, {batch.pages_so_far:,} pages"
        if batch.stage
        else "",
    ]
