"""The speed of whole commands, each beside what it is compared with, in one run."""

import argparse
import json
import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measuring import (
    HERE,
    SAMPLE,
    Cost,
    adopt_orphans,
    cost_of,
    positive,
    warcdex,
    write_pages,
)

Cases = dict[str, Callable[[Path], Cost]]


def write_side_files(folder: Path, pages: int) -> list[object]:
    lines = {
        "spamranks": (f"{n % 100} page-{n}\n" for n in range(pages)),
        "pageranks": (f"page-{n} {1 / (n + 1)}\n" for n in range(pages)),
        "anchortexts": (f"page-{n // 5} link {n % 3} to page {n}\n" for n in range(5 * pages)),
    }
    for kind, content in lines.items():
        (folder / kind).write_text("".join(content))
    return [part for kind in lines for part in (f"--{kind}", folder / kind)]


def ours(pages: int, *arguments: object) -> Cost:
    cost = cost_of(warcdex(*arguments))
    summary = json.loads(cost.output)
    counts = [summary["indexed"], *summary["matched"].values()]
    if summary["shards_resumed"] or set(counts) != {pages}:
        sys.exit(f"This was to be a fresh run over {pages:,} pages: {summary}")
    return cost


def peer(pages: int, archives: Path, output: Path) -> Cost:
    cost = cost_of([sys.executable, HERE / "peer_line.py", archives, output])
    written = sum(path.read_bytes().count(b"\n") for path in output.glob("*.jsonl"))
    if written != pages:
        sys.exit(f"The peer wrote {written:,} documents for {pages:,} pages.")
    return cost


def cases(folder: Path, sample: Path, pages: int, variants: bool) -> Cases:
    """Each takes a new folder for its output."""
    whole, halves, small = folder / "whole", folder / "halves", folder / "small"
    write_pages(sample, pages, whole / "pages.warc.gz")
    # The peer cannot divide a file.
    for number, share in enumerate((pages // 2, pages - pages // 2)):
        write_pages(sample, share, halves / f"{number}.warc.gz")

    def export(to: Path, *flags: object, workers: int = 2) -> Cost:
        return ours(pages, "export", whole, "--to", to, "--workers", workers, *flags)

    def start_up(to: Path) -> Cost:
        return ours(3, "export", small, "--to", to, "--workers", 2)

    # Two files start both workers.
    for count in (1, 2):
        write_pages(sample, count, small / f"{count}.warc.gz")
    usual: Cases = {
        "peer": lambda to: peer(pages, halves, to),
        "export": export,
        "py3langid": lambda to: export(to, "--language-model", "py3langid"),
        "start-up": start_up,
    }
    if not variants:
        return usual
    side_files = write_side_files(folder, pages)
    return usual | {
        "one worker": lambda to: export(to, workers=1),
        "Markdown": lambda to: export(to, "--text-format", "markdown"),
        "side files": lambda to: export(to, *side_files),
    }


def spread(values: list[float]) -> str:
    return f"{median(values):6.2f} ({min(values):.2f} to {max(values):.2f})"


def report(rounds: list[dict[str, Cost]]) -> None:
    """Each ratio is taken within a round, since a machine's speed drifts."""
    for name in rounds[0]:
        cpu, wall = [each[name].cpu for each in rounds], [each[name].wall for each in rounds]
        ratios = [each[name].cpu / each["export"].cpu for each in rounds]
        print(f"{name:12} CPU {spread(cpu):24} wall {spread(wall):24} CPU/export {spread(ratios)}")
    running = [each["peer"].cpu / (each["export"].cpu - each["start-up"].cpu) for each in rounds]
    print(f"CPU, peer / export without its start-up {spread(running)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=positive, default=10_000)
    parser.add_argument("--rounds", type=positive, default=5)
    parser.add_argument("--sample", type=Path, default=SAMPLE, help="a WARC of HTML pages")
    parser.add_argument("--variants", action="store_true", help="also time other flags")
    options = parser.parse_args()
    if not options.sample.is_file():
        parser.error(f"{options.sample} does not exist. Name a WARC with --sample.")

    adopt_orphans()
    with TemporaryDirectory() as scratch:
        measures = cases(Path(scratch), options.sample, options.pages, options.variants)
        rounds: list[dict[str, Cost]] = [{} for _ in range(options.rounds)]
        for costs, name in product(rounds, measures):
            with TemporaryDirectory() as output:
                costs[name] = measures[name](Path(output, "out"))
    print(f"{options.pages:,} pages; seconds, as the median and range of {options.rounds} rounds")
    report(rounds)


if __name__ == "__main__":
    main()
