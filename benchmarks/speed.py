"""The speed of whole commands, each beside what it is compared with, in one run."""

import argparse
import json
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measuring import (
    HERE,
    SAMPLE,
    Cost,
    adopt_orphans,
    cost_of,
    own_node,
    positive,
    warcdex,
    write_pages,
)

EXAMPLES = HERE.parent / "examples"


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


def cases(folder: Path, sample: Path, pages: int) -> dict[str, Callable[[Path], Cost]]:
    """Each takes a new folder for its output."""
    large, small, indexes = folder / "large", folder / "small", count()
    write_pages(sample, pages, large / "pages.warc.gz")
    write_pages(sample, pages // 10, small / "pages.warc.gz")
    side_files = write_side_files(folder, pages)

    def export(to: Path, workers: int = 2, *flags: object) -> Cost:
        return ours(pages, "export", large, "--to", to, "--workers", workers, *flags)

    return {
        "peer": lambda to: peer(pages, large, to),
        "export": export,
        "export, one worker": lambda to: export(to, 1),
        "export, Markdown": lambda to: export(to, 2, "--text-format", "markdown"),
        "export, side files": lambda to: export(to, 2, *side_files),
        "export, a tenth": lambda to: ours(
            pages // 10, "export", small, "--to", to, "--workers", 2
        ),
        "index": lambda to: ours(
            pages, "index", large, "--index", f"pages-{next(indexes)}", "--workers", 2
        ),
        "examples": lambda to: cost_of(warcdex("export", EXAMPLES, "--to", to)),
    }


def report(costs: dict[str, list[Cost]], pages: int) -> None:
    cpu = {name: median(cost.cpu for cost in rounds) for name, rounds in costs.items()}
    wall = {name: median(cost.wall for cost in rounds) for name, rounds in costs.items()}
    print(f"{pages:,} pages in one file; seconds, median (range) of {len(costs['peer'])} rounds")
    for name, rounds in costs.items():
        spread = f"({min(c.cpu for c in rounds):.1f} to {max(c.cpu for c in rounds):.1f})"
        print(f"{name:20} CPU {cpu[name]:6.1f} {spread:18} wall {wall[name]:6.1f}")
    # The examples' 21 pages cost little but the start.
    running = {name: cpu[name] - cpu["examples"] for name in ("export", "export, a tenth")}
    ratios = {
        "CPU, peer / export": cpu["peer"] / cpu["export"],
        "Wall time, one worker / two": wall["export, one worker"] / wall["export"],
        "CPU, index / export": cpu["index"] / cpu["export"],
        "CPU, Markdown / plain": cpu["export, Markdown"] / cpu["export"],
        "CPU, with / without side files": cpu["export, side files"] / cpu["export"],
        "CPU a page, all / a tenth": cpu["export"] / 10 / cpu["export, a tenth"],
        "The same, less the start": running["export"] / 10 / running["export, a tenth"],
    }
    print(*(f"{name:32}{ratio:5.2f}" for name, ratio in ratios.items()), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=positive, default=10_000)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--sample", type=Path, default=SAMPLE, help="a WARC of HTML pages")
    options = parser.parse_args()
    if not options.sample.is_file():
        parser.error(f"{options.sample} does not exist. Name a WARC with --sample.")

    with TemporaryDirectory() as scratch, own_node(Path(scratch, "data")):
        adopt_orphans()
        measures = cases(Path(scratch), options.sample, options.pages)
        costs: dict[str, list[Cost]] = {name: [] for name in measures}
        for _ in range(options.rounds):
            for name, measure in measures.items():
                with TemporaryDirectory() as output:
                    costs[name].append(measure(Path(output, "out")))
    report(costs, options.pages)


if __name__ == "__main__":
    main()
