"""Time and memory of a run at scale: many shards, many side-file rows, and a large shard."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from isal import igzip
from measuring import SAMPLE, Cost, adopt_orphans, cost_of, positive, warcdex, write_pages

from indexer.run.state.history import History
from indexer.sources.inputs import find_shards


def tiny_page(number: int) -> bytes:
    block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<title>A small page</title>"
    return (
        b"WARC/1.0\r\nWARC-Type: response\r\nWARC-TREC-ID: corpus-%012d\r\n"
        b"WARC-Target-URI: http://example.org/%d\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n"
    ) % (number, number, len(block), block)


def shards(folder: Path, count: int) -> None:
    """One shard is really done, and its entry is copied for all but the last hundredth."""
    crawl, out = folder / "crawl", folder / "out"
    crawl.mkdir()
    for number in range(count):
        (crawl / f"{number:07}.warc").write_bytes(tiny_page(number))
    cost_of(warcdex("export", crawl / f"{0:07}.warc", "--to", out))
    first, *others = find_shards([str(crawl)]).shards[: count - count // 100]
    account = History(out).account
    entry = account.entry(first)
    assert entry and entry.content
    account.folder.ledger.append(
        replace(
            entry,
            shard=shard.name,
            file=shard.source_file,
            key=shard.key,
            content=replace(entry.content, digest=shard.key),  # Or all would be copies.
        )
        for shard in others
    )
    for shard in others:
        (out / f"{shard.name}.jsonl").touch()
    for _ in range(2):
        cost = cost_of(warcdex("export", crawl, "--to", out), watch_memory=True)
        summary = json.loads(cost.output)
        print(
            f"{count:,} shards, {summary['shards_resumed']:,} resumed and "
            f"{summary['shards_done']:,} done: {cost.wall:.1f} s, driver {cost.driver_mb:.0f} MB"
        )


def join(folder: Path, rows: int) -> None:
    """A fifth of the rows match a page each. All are in one file."""
    crawl, ranks, files, step = folder / "crawl", folder / "ranks", 200, 5
    crawl.mkdir()
    for file in range(files):
        numbers = range(file * step, rows, files * step)
        (crawl / f"{file:03}.warc").write_bytes(b"".join(map(tiny_page, numbers)))
    with ranks.open("w") as file:
        file.writelines(f"corpus-{number:012} {number}.5\n" for number in range(rows))
    call = [crawl, "--to", folder / "out", "--pageranks", ranks]
    cost = cost_of(warcdex("prepare", *call), watch_memory=True)
    scratch = sum(path.stat().st_size for path in (folder / "out").rglob("*"))
    trial = json.loads(cost_of(warcdex("export", *call, "--limit", 100)).output)
    if trial["matched"]["pageranks"] != trial["indexed"]:
        sys.exit(f"The join has left pages without their rank: {trial}")
    print(
        f"{rows:,} rows joined to {rows // step:,} pages: {cost.wall:.0f} s, CPU {cost.cpu:.0f} s, "
        f"all processes {cost.all_mb:.0f} MB, scratch {scratch / 1e6:,.0f} MB"
    )


def side_file(folder: Path, rows: int) -> None:
    """One gzip file for a few pages, so that nearly all work is reading it."""
    crawl, ranks = folder / "crawl", folder / "ranks.gz"
    crawl.mkdir()
    for file, number in enumerate((0, rows // 2, rows - 1)):
        (crawl / f"{file}.warc").write_bytes(tiny_page(number))
    with igzip.open(ranks, "wt") as text:
        text.writelines(f"corpus-{number:012} {number}.5\n" for number in range(rows))
    costs: dict[int, list[Cost]] = {1: [], 2: []}
    for turn, workers in product(range(3), costs):
        flags = ["--to", folder / f"out-{turn}-{workers}", "--workers", workers]
        costs[workers].append(
            cost := cost_of(warcdex("export", crawl, "--pageranks", ranks, *flags))
        )
        if json.loads(cost.output)["matched"]["pageranks"] != 3:
            sys.exit(f"The join has left pages without their rank: {cost.output}")
    for workers, own in costs.items():
        cpu, wall = (spread(times) for times in zip(*(cost[:2] for cost in own), strict=True))
        print(f"{rows:,} rows, workers: {workers}. Wall {wall} s, CPU {cpu} s")


def spread(values: Sequence[float]) -> str:
    return f"{median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def memory(folder: Path, pages: int) -> None:
    peaks = []
    for count in (pages, 10 * pages):
        write_pages(SAMPLE, count, archive := folder / f"{count}.warc.gz")
        call = warcdex("export", archive, "--to", folder / f"out-{count}", "--workers", 1)
        peaks.append(cost_of(call, watch_memory=True).largest_other_mb)
        print(f"{count:,} pages in one file: the worker's largest process {peaks[-1]:.0f} MB")
    print(f"Memory at ten times the pages: {peaks[1] / peaks[0]:.2f} times")


CASES = {
    "shards": (shards, 100_000),
    "join": (join, 50_000_000),
    "side-file": (side_file, 4_000_000),
    "memory": (memory, 2_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--size", type=positive, help="shards, rows or pages")
    options = parser.parse_args()
    adopt_orphans()
    case, size = CASES[options.case]
    with TemporaryDirectory() as folder:
        case(Path(folder), options.size or size)


if __name__ == "__main__":
    main()
