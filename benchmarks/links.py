"""Ranks synthetic link graphs of two sizes, beside scipy with each whole graph in memory."""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import adopt_orphans, cost_of, positive

LINKS_A_PAGE = 20
PAGES_A_SITE = 100
PAGES_A_CHUNK = 12_500
CHUNKS_A_FILE = 8
TEXTS = ["", *(f"anchor text {number}" for number in range(1000))]
MEMORY_GOAL_MB = 2000


def link_runs(links: int) -> Iterator[tuple[range, np.ndarray, np.ndarray]]:
    """Pages with the sources and targets of their links, the same each time.

    A tenth of the pages have no links. Three links in four stay in their site, and the rest
    prefer a few hubs.
    """
    pages, random = links // LINKS_A_PAGE, np.random.default_rng(1)
    for first in range(0, pages, PAGES_A_CHUNK):
        own = range(first, min(first + PAGES_A_CHUNK, pages))
        size = len(own) * LINKS_A_PAGE
        sources = np.sort(random.choice([page for page in own if page % 10 != 9], size))
        in_site = sources - sources % PAGES_A_SITE + random.integers(PAGES_A_SITE, size=size)
        popular = (pages * random.random(size) ** 4).astype(np.int64)
        yield own, sources, np.where(random.random(size) < 0.75, in_site, popular) % pages


def url_of(page: int) -> str:
    return f"http://site-{page // PAGES_A_SITE}.example/{page}"


def write_link_files(links: int, anchors: float, folder: Path) -> None:
    """What reading the archives would have left."""
    from indexer.passes.links.addresses import page_at
    from indexer.passes.links.link_files import ADDRESS, LINK, REDIRECT, Chunk, write_link_file

    pages = (page_at(url_of(page), "") for page in range(links // LINKS_A_PAGE))
    addresses = np.fromiter((tuple(page.address) for page in pages), ADDRESS)
    random = np.random.default_rng(2)

    def chunk(own: range, sources: np.ndarray, targets: np.ndarray) -> Chunk:
        rows = np.zeros(len(sources), LINK)
        rows["page"], rows["follow"] = sources - own.start, True
        rows["url"], rows["host"] = addresses["url"][targets], addresses["host"][targets]
        has_text = random.random(len(rows)) * 100 < anchors
        rows["text"] = has_text * random.integers(1, len(TEXTS), size=len(rows))
        names = list(map(url_of, own))
        hosts = [name.split("/")[2] for name in names]
        return Chunk(addresses[own], np.empty(0, REDIRECT), rows, names, hosts, TEXTS)

    by_file = groupby(link_runs(links), lambda run: run[0].start // PAGES_A_CHUNK // CHUNKS_A_FILE)
    files = [
        write_link_file(folder / f"{number}.links", (chunk(*run) for run in runs))
        for number, runs in by_file
    ]
    (folder / "files.json").write_text(json.dumps(files, default=str))


def rank_on_dask(folder: Path, workers: int) -> dict[str, float]:
    from indexer.passes.contract import PassJob
    from indexer.passes.links.graph import analyse
    from indexer.passes.links.link_files import LinkFile
    from indexer.run.execution import start_pool
    from indexer.run.options import RunOptions
    from indexer.sources.remote import Access

    listed = json.loads((folder / "files.json").read_text())
    files = [LinkFile(Path(path), *sizes) for path, *sizes in listed]
    job, options = PassJob(Access(), ()), RunOptions(workers=workers)
    (folder / "out").mkdir()
    started = time.monotonic()
    with start_pool(job, options, workers, folder, None) as pool:
        figures = analyse(pool, files, "page", folder / "work", folder / "out")
    return {"seconds": time.monotonic() - started, "rounds": figures.rounds, "edges": figures.links}


def rank_in_memory(links: int, folder: Path) -> dict[str, float]:
    from scipy.sparse import csr_array

    from indexer.passes.links.pagerank import DAMPING, TOLERANCE

    pages = links // LINKS_A_PAGE
    runs = [np.array(ends, np.int32)[:, ends[0] != ends[1]] for _, *ends in link_runs(links)]
    sources, targets = np.hstack(runs)
    del runs
    started = time.monotonic()
    matrix = csr_array((np.ones(len(sources)), (targets, sources)), shape=(pages, pages))
    matrix.data[:] = 1
    degrees = matrix.sum(axis=0)
    ranks, rounds, change = np.ones(pages), 0, 1.0
    while change > TOLERANCE:
        inflow = matrix @ (ranks / degrees.clip(min=1)) + ranks[degrees == 0].sum() / pages
        ranks, former, rounds = 1 - DAMPING + DAMPING * inflow, ranks, rounds + 1
        change = np.abs(former / ranks - 1).max()
    seconds = time.monotonic() - started
    np.save(folder / "scipy.npy", ranks)
    return {"seconds": seconds, "rounds": rounds, "edges": matrix.nnz}


def largest_difference(folder: Path) -> float:
    expected = np.load(folder / "scipy.npy")
    ranks = np.zeros(len(expected))
    for part in (folder / "out" / "pageranks").iterdir():
        for line in part.read_text().splitlines()[1:]:
            page, rank = line.rpartition("/")[2].split("\t")
            ranks[int(page)] += float(rank)
    return float(np.abs(ranks / expected - 1).max())


def compare(links: int, arguments: argparse.Namespace) -> tuple[float, float]:
    """Returns warcdex's seconds a link, and its peak memory."""
    measured = {}
    with TemporaryDirectory(prefix="warcdex-links-") as name:
        write_link_files(links, arguments.anchors, Path(name))
        for side in ("warcdex", "scipy"):
            call = [sys.executable, __file__, "--side", side, "--folder", name, "--links", links]
            cost = cost_of([*call, "--workers", arguments.workers], watch_memory=True)
            result = json.loads(cost.output)
            measured[side] = result["seconds"] / links, cost.all_mb
            print(
                f"{links:>12,} {side:8} {result['edges']:>12,} {result['rounds']:>6} "
                f"{result['seconds']:>8.1f} {measured[side][0] * 1e9:>10,.0f} {cost.all_mb:>8,.0f}",
                flush=True,
            )
        difference = largest_difference(Path(name))
    ratio = measured["warcdex"][0] / measured["scipy"][0]
    print(f"{'':12} {ratio:.1f} times scipy's time; ranks differ by at most {difference:.1e}")
    if difference > 1e-4:
        sys.exit("The two sides disagree.")
    return measured["warcdex"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=positive, default=50_000_000, help="the larger size")
    parser.add_argument("--workers", type=positive, default=2)
    parser.add_argument("--anchors", type=float, default=0, help="per cent of links with a text")
    parser.add_argument("--side", choices=["warcdex", "scipy"], help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side == "warcdex":
        print(json.dumps(rank_on_dask(arguments.folder, arguments.workers)))
    elif arguments.side == "scipy":
        print(json.dumps(rank_in_memory(arguments.links, arguments.folder)))
    elif arguments.links < 100_000:
        parser.error("--links must be at least 100000")
    else:
        adopt_orphans()
        columns = "{:>12} {:8} {:>12} {:>6} {:>8} {:>10} {:>8}"
        print(columns.format("links", "", "distinct", "rounds", "seconds", "ns a link", "peak MB"))
        small, _ = compare(arguments.links // 10, arguments)
        large, memory = compare(arguments.links, arguments)
        print(f"At ten times the links, a link takes {large / small:.2f} times as long.")
        if memory > MEMORY_GOAL_MB:
            sys.exit(f"warcdex took over {MEMORY_GOAL_MB:,} MB.")


if __name__ == "__main__":
    main()
