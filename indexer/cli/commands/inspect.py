"""`warcdex inspect`"""

from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING

import typer

from indexer.cli.options.run_flags import AsJson, Inputs, with_flags
from indexer.cli.output.console import printable, show_error, show_json, with_flag_names
from indexer.extract.options import SelectionOptions
from indexer.run.options import RunOptions
from indexer.sources.options import TableOptions

if TYPE_CHECKING:
    from indexer.run.operations.inspection import Inspection

_ENTRIES_SHOWN = 12


@with_flags(
    SelectionOptions, TableOptions, "language_model", "base_url", "cache_dir", "kafka_config"
)
def inspect(options: RunOptions, inputs: Inputs, as_json: AsJson = False) -> None:
    """Show what archives hold, and what would be skipped and why."""
    from indexer.run.operations.inspection import inspect_shards
    from indexer.run.planning.plan import make_plan

    plan = make_plan(inputs, options, whole_files=True)
    files = []
    for found in inspect_shards(plan, options):
        files.append(_as_object(found))
        if found.error:
            show_error(found.error)
        elif not as_json:
            print(printable(with_flag_names("\n".join(_lines(found)))), end="\n\n", flush=True)
    if as_json:
        show_json({"files": files, "passed_over": plan.passed_over})
    elif plan.passed_over:
        print(printable("\n  ".join(["Passed over, as no archives:", *plan.passed_over])))
    if any(file["error"] for file in files):
        raise typer.Exit(1)


def _as_object(found: "Inspection") -> dict[str, object]:
    tally = found.tally
    return {
        "file": found.file,
        "format": found.format,
        "records": tally.records,
        "types": found.types,
        "statuses": found.statuses,
        "media_types": found.media_types,
        "pages": tally.indexed,
        "skipped": tally.skipped,
        "failed": len(tally.failures),
        "damage": [each.origin._asdict() | {"reason": each.reason} for each in tally.damage],
        "error": with_flag_names(found.error) or None,
    }


def _lines(found: "Inspection") -> list[str]:
    from indexer.cli.output.summary import explained

    tally = found.tally
    problems = list(islice(tally.problems(), _ENTRIES_SHOWN))
    if more := len(tally.damage) + len(tally.failures) - len(problems):
        problems.append(f"and {more:,} more")
    sections = {
        "format": [found.format],
        "records": [f"{tally.records:,}: {_listed(found.types)}"],
        "statuses": [_listed(found.statuses)],
        "media types": [_listed(found.media_types)],
        "pages": [f"{tally.indexed:,}"],
        "skipped": [f"{count:,} {explained(why)}" for why, count in tally.skipped.most_common()],
        "damage": [line.removeprefix(f"{found.file}, ") for line in problems],
    }
    return [found.file] + [
        f"  {'' if place else label:<13}{line}"
        for label, lines in sections.items()
        for place, line in enumerate(lines or ["none"])
    ]


def _listed(counts: Counter[str]) -> str:
    entries = [f"{name} {count:,}" for name, count in counts.most_common(_ENTRIES_SHOWN)]
    if more := len(counts) - len(entries):
        entries.append(f"and {more:,} more")
    return ", ".join(entries) or "none"
