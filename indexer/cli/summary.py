"""Prints what a run did."""

from dataclasses import asdict

import typer

from indexer.cli.console import printable, show_error, show_json
from indexer.document.tally import Skip
from indexer.run.counts import Summary

_REASONS = {
    Skip.NOT_A_RESPONSE: "requests, metadata and the like",
    Skip.REVISIT: "the text is in the earlier capture",
    Skip.NOT_A_WEB_ADDRESS: "DNS answers, crawl logs and the like",
    Skip.HTTP_STATUS: "error pages",
    Skip.MEDIA_TYPE: "images, scripts and the like",
    Skip.RENDERED_TEXT: "used where a page's HTML is an empty shell",
    Skip.PDF_EXTRA_MISSING: "to read PDFs, pip install 'warcdex[pdf]'",
    Skip.PDF_UNREADABLE: "cut off, broken or locked",
    Skip.BINARY: "labelled as pages, but not text",
}
_ERRORS_SHOWN = 20


def show_summary(summary: Summary, as_json: bool, verb: str, next_step: str = "") -> None:
    """Ends the command with exit status 1 unless the run is complete."""
    if as_json:
        show_json(asdict(summary))
    else:
        print(printable("\n".join(_lines(summary, verb))), flush=True)
    for error in summary.errors[:_ERRORS_SHOWN]:
        show_error(error)
    if more := summary.errors[_ERRORS_SHOWN:]:
        show_error(f"There are {len(more):,} more; --json lists them all.")
    if summary.errors:
        raise typer.Exit(1)
    if next_step and not as_json:
        print(printable(f"\n{next_step}"))


def explained(reason: str) -> str:
    return f"{reason}: {_REASONS.get(Skip(reason), '')}".removesuffix(": ")


def _lines(summary: Summary, verb: str) -> list[str]:
    replaced = f" ({summary.replaced:,} replaced a document)" if summary.replaced else ""
    failure_log = f" (see {summary.run_dir}/failures)" if summary.failed else ""
    rows = [
        (summary.records, "records"),
        (summary.indexed, f"  {verb}{replaced}"),
        (sum(summary.skipped.values()), "  skipped"),
        *(
            (count, f"    {explained(reason)}")
            for reason, count in sorted(summary.skipped.items(), key=lambda each: -each[1])
        ),
        (summary.failed, f"  failed{failure_log}"),
        *((count, f"pages matched --{kind}") for kind, count in summary.matched.items()),
    ]
    if not summary.records:
        rows.clear()
    if summary.damaged:
        rows.append((summary.damaged, f"damaged places (see {summary.run_dir}/damage)"))
    if summary.files_passed_over:
        rows.append((summary.files_passed_over, "other files passed over (inspect lists them)"))
    width = max((len(f"{count:,}") for count, _ in rows), default=0)
    return [
        *(f"{count:>{width},} {label}" for count, label in rows),
        f"Shards: {summary.shards_done:,} done in {summary.seconds:.1f} s, "
        f"{summary.shards_resumed:,} done earlier, {summary.shards_left:,} left.",
    ]
