"""Ranks synthetic link graphs of two sizes, beside scipy with each whole graph in memory."""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Iterator
from itertools import groupby, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from measuring import adopt_orphans, cost_of, positive

LINKS_A_PAGE = 20
PAGES_A_SITE = 100
PAGES_A_CHUNK = 12_500
CHUNKS_A_FILE = 8
TEXTS = ["", *(f"anchor text {number}" for number in range(1000))]
MEMORY_GOAL_MB = 2000
LEAST_LINKS = 10_000
"""Their CPU time is nearly all start-up."""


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
    for name in ("work", "out"):
        shutil.rmtree(folder / name, ignore_errors=True)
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


def measure(side: str, links: int, folder: Path, workers: int) -> dict[str, float]:
    call = [sys.executable, __file__, "--side", side, "--folder", folder, "--links", links]
    cost = cost_of([*call, "--workers", workers], watch_memory=True)
    return json.loads(cost.output) | {"cpu": cost.cpu, "mb": cost.all_mb}


def spread(values: list[float], digits: int = 0) -> str:
    middle, low, high = (f"{each(values):,.{digits}f}" for each in (median, min, max))
    return f"{middle} ({low} to {high})"


def compare(folder: Path, arguments: argparse.Namespace) -> None:
    sizes = small, large = arguments.links // 10, arguments.links
    folders = {links: folder / str(links) for links in (LEAST_LINKS, *sizes)}
    for links, own in folders.items():
        write_link_files(links, arguments.anchors, own)
    turns = [("warcdex", LEAST_LINKS), *product(("warcdex", "scipy"), sizes)]
    results: dict[tuple[str, int], list[dict[str, float]]] = {turn: [] for turn in turns}
    for _ in range(arguments.rounds):
        for side, links in turns:
            results[side, links].append(measure(side, links, folders[links], arguments.workers))

    start_up, cpu = median(each["cpu"] for each in results.pop(turns[0])), {}
    for (side, links), own in results.items():
        print(
            f"{side}, {links:,} links: {own[0]['edges']:,} distinct, {own[0]['rounds']} rounds, "
            f"{spread([each['seconds'] for each in own], 1)} s, "
            f"peak {max(each['mb'] for each in own):,.0f} MB"
        )
        if side == "warcdex":
            cpu[links] = [(each["cpu"] - start_up) / (links - LEAST_LINKS) * 1e9 for each in own]
            print(f"  CPU a link, without {start_up:.1f} s of start-up: {spread(cpu[links])} ns")
    ratios = [b / a for a, b in zip(cpu[small], cpu[large], strict=True)]
    print(f"At ten times the links, a link takes {spread(ratios, 2)} times the CPU.")
    if (difference := max(largest_difference(folders[links]) for links in sizes)) > 1e-4:
        sys.exit(f"The two sides disagree, by {difference:.1e}.")
    if max(each["mb"] for each in results["warcdex", large]) > MEMORY_GOAL_MB:
        sys.exit(f"warcdex took over {MEMORY_GOAL_MB:,} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=positive, default=50_000_000, help="the larger size")
    parser.add_argument("--workers", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--anchors", type=float, default=0, help="per cent of links with a text")
    parser.add_argument("--side", choices=["warcdex", "scipy"], help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side == "warcdex":
        print(json.dumps(rank_on_dask(arguments.folder, arguments.workers)))
    elif arguments.side == "scipy":
        print(json.dumps(rank_in_memory(arguments.links, arguments.folder)))
    elif arguments.links < 1_000_000:
        parser.error("--links must be at least 1000000")
    else:
        adopt_orphans()
        with TemporaryDirectory(prefix="warcdex-links-") as name:
            compare(Path(name), arguments)


if __name__ == "__main__":
    main()
