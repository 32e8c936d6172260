"""CPU time a page of `warcdex export` and of FastWARC + Resiliparse, on the same pages."""

import argparse
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measuring import HERE, SAMPLE, adopt_orphans, cost_of, positive, repeat_pages, warcdex

OURS, PEER = "warcdex export", "FastWARC + Resiliparse"


def measure(side: str, archives: Path, pages: int, workers: int) -> float:
    """Milliseconds a page. Destination and run folder are new, so nothing is resumed."""
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "output")
        if side == PEER:
            command = [sys.executable, HERE / "peer_line.py", archives, output]
        else:
            command = warcdex("export", archives, "--to", output, "--workers", workers)
        seconds = cost_of(command).cpu
        written = sum(path.read_bytes().count(b"\n") for path in output.glob("*.jsonl"))
    if written != pages:
        sys.exit(f"{side} wrote {written:,} documents for {pages:,} pages.")
    return 1000 * seconds / pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=positive, default=10_000)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--workers", type=positive, default=2, help="for warcdex")
    parser.add_argument("--sample", type=Path, default=SAMPLE, help="a gzip WARC of HTML pages")
    options = parser.parse_args()
    if not options.sample.is_file():
        parser.error(f"{options.sample} does not exist. Name a WARC with --sample.")

    adopt_orphans()
    costs: dict[str, list[float]] = {OURS: [], PEER: []}
    with TemporaryDirectory() as archives:
        repeat_pages(options.sample, options.pages, Path(archives))
        for _ in range(options.rounds):
            for side, rounds in costs.items():
                rounds.append(measure(side, Path(archives), options.pages, options.workers))

    print(f"CPU a page on {options.pages:,} pages: median (range) of {options.rounds} rounds")
    for side, rounds in costs.items():
        print(f"{side:24}{median(rounds):6.2f} ms  ({min(rounds):.2f} to {max(rounds):.2f})")
    print(f"{'Peer / warcdex':24}{median(costs[PEER]) / median(costs[OURS]):6.2f}")


if __name__ == "__main__":
    main()
