"""Prints what a run did."""

from collections import Counter
from dataclasses import asdict

import typer

from indexer.cli.output.console import printable, show_error, show_json
from indexer.document.counts import Counts, Summary
from indexer.document.tally import Skip

_REASONS: dict[str, str] = {
    Skip.NOT_A_RESPONSE: "requests, metadata and the like",
    Skip.REVISIT: "not given the text of their originals",
    Skip.ORIGINAL_MISSING: "revisits; a run that brings their originals adds them",
    Skip.NOT_A_WEB_ADDRESS: "DNS answers, crawl logs, rows without a URL",
    Skip.HTTP_STATUS: "error pages",
    Skip.MEDIA_TYPE: "images, scripts and the like",
    Skip.REMOVED: "taken down; warcdex remove --list shows the rules",
    Skip.META_REFRESH: "pages that only send the browser on",
    Skip.RENDERED_TEXT: "used where a page's HTML is an empty shell",
    Skip.PDF_EXTRA_MISSING: "to read PDFs, pip install 'warcdex[pdf]'",
    Skip.PDF_UNREADABLE: "cut off, broken or locked",
    Skip.OFFICE_EXTRA_MISSING: "to read office documents, pip install 'warcdex[office]'",
    Skip.OFFICE_UNREADABLE: "cut off, broken or locked",
    Skip.SUPERSEDED: "a newer capture or revision is in the index",
    Skip.PAGE_TYPE: "a wiki's other pages; see --page-types",
    Skip.EXPIRED: "Kafka deleted them before they were read",
    Skip.CONTINUATION: "later segments of a record",
    Skip.CONVERTED: "the page or its conversion gave the document",
    Skip.ARCHIVE_COPY: "the export has these pages from another file",
    Skip.NEAR_DUPLICATE: "another page of their group is kept",
    Skip.BINARY: "labelled as pages, but not text",
}
_ERRORS_SHOWN = 20


def show_summary(summary: Summary, as_json: bool, verb: str, next_step: str = "") -> None:
    """Ends the command with exit status 1 unless the run is complete."""
    if as_json:
        show_json(asdict(summary))
    else:
        print(printable("\n".join(_lines(summary, verb))), flush=True)
    show_errors(summary.errors)
    if next_step and not as_json:
        print(printable(f"\n{next_step}"))


def show_errors(errors: list[str]) -> None:
    for error in errors[:_ERRORS_SHOWN]:
        show_error(error)
    if more := errors[_ERRORS_SHOWN:]:
        show_error(f"There are {len(more):,} more; --json lists them all.")
    if errors:
        raise typer.Exit(1)


def explained(reason: str) -> str:
    return f"{reason}: {_REASONS[reason]}" if reason in _REASONS else reason


def count_lines(counts: Counts, verb: str, run_dir: str) -> list[str]:
    if not counts.records:
        return []
    replaced = f" ({counts.replaced:,} replaced a document)" if counts.replaced else ""
    rows = [
        (counts.records, "records"),
        (counts.indexed, f"  {verb}{replaced}"),
        (sum(counts.skipped.values()), "  skipped"),
        *((count, f"    {explained(why)}") for why, count in Counter(counts.skipped).most_common()),
        (counts.failed, f"  failed (see {run_dir}/failures)" if counts.failed else "  failed"),
        *((count, f"pages matched --{kind}") for kind, count in counts.matched.items()),
    ]
    if counts.cached:
        rows.append((counts.cached, "answers from --enrich-cache"))
    if counts.damaged:
        rows.append((counts.damaged, f"damaged places (see {run_dir}/damage)"))
    width = len(f"{counts.records:,}")
    return [f"{count:>{width},} {label}" for count, label in rows]


def _lines(summary: Summary, verb: str) -> list[str]:
    lines = count_lines(summary, verb, summary.run_dir)
    if summary.updated:
        lines.append(f"Documents with new signals: {summary.updated:,}.")
    if summary.taken_away:
        lines.append(f"Documents taken away: {summary.taken_away:,}.")
    if summary.files_passed_over:
        lines.append(f"Other files, which are not archives: {summary.files_passed_over:,}.")
    return [
        *lines,
        f"Shards: {summary.shards_done:,} done in {summary.seconds:.1f} s, "
        f"{summary.shards_resumed:,} done earlier, {summary.shards_left:,} left.",
        f"Run folder: {summary.run_dir}",
    ]
