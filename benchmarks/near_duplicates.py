"""What --near-duplicates adds to the CPU of an export, and how its time and memory grow."""

import argparse
import json
import shutil
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import numpy as np
import orjson
from measuring import SAMPLE, adopt_orphans, cost_of, positive, warcdex, write_pages

from indexer.extract.content_hash import content_hash

FILE_PAGES, WORDS, VOCABULARY = 10_000, 100, 30_000


def cost(sample: Path, pages: int, repeats: int, folder: Path) -> None:
    """The least of several tries, in turns, since other work on the machine only adds."""
    archive, to = folder / "pages.warc.gz", folder / "to"
    write_pages(sample, pages, archive)
    least = {(): float("inf"), ("--near-duplicates",): float("inf")}
    for flags in [*least] * repeats:
        call = warcdex("export", archive, "--to", to, "--workers", 1, *flags)
        least[flags] = min(least[flags], cost_of(call).cpu * 1000 / pages)
        shutil.rmtree(to)
    plain, grouping = least.values()
    print(
        "| Pages | Plain, ms a page | With near-duplicates | Added | Ratio |\n" + "|---" * 5 + "|"
    )
    print(
        f"| {pages:,} | {plain:.3f} | {grouping:.3f} | {grouping - plain:.3f} "
        f"| {grouping / plain:.2f} |"
    )


def original_of(number: int) -> int:
    """A tenth of the pages are one group, spread over all files, and a fifth are in pairs."""
    return {0: 0, 2: number - 1}.get(number % 10, number)


def write_synthetic(folder: Path, pages: int) -> None:
    """As an export, so that extraction does not hide the pass.

    A copy has one word of its original changed, so hardly any two pages are equal.
    """
    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (VOCABULARY, 7), np.uint8)
    letters[:, -1] = ord(" ")
    common = random.integers(VOCABULARY, size=WORDS)
    folder.mkdir()
    for first in range(0, pages, FILE_PAGES):
        numbers = range(first, min(first + FILE_PAGES, pages))
        texts, lines = random.integers(VOCABULARY, size=(len(numbers), WORDS)), []
        for number, words in zip(numbers, texts, strict=True):
            original = original_of(number)
            if original != number or not original:
                words[:] = texts[original - first] if original else common
                words[random.integers(WORDS)] = random.integers(VOCABULARY)
            lines.append(line_of(number, letters[words].tobytes().decode()))
        (folder / f"{first:09}.jsonl").write_bytes(b"\n".join(lines))


def line_of(number: int, body: str) -> bytes:
    return orjson.dumps(
        {
            "uuid": UUID(int=number),
            "warc_target_uri": f"http://example.org/{number}",
            "lang": "en",
            "body_lang.en": body,
            "source_file": "synthetic.warc",
            "source_offset": number,
            "content_hash": content_hash("", body, ""),
        }
    )


def scale(sizes: list[int], workers: int, folder: Path) -> None:
    print(
        "| Pages | Seconds | CPU a page, ms | Driver's peak, MB | Worker's peak, MB "
        "| Largest group | Groups | Groups made |\n" + "|---" * 8 + "|"
    )
    for pages in sizes:
        crawl, to = folder / "crawl", folder / "to"
        write_synthetic(crawl, pages)
        inputs = sorted(crawl.iterdir())
        call = warcdex("export", *inputs, "--to", to, "--workers", workers, "--near-duplicates")
        spent = cost_of(call, watch_memory=True)
        if json.loads(spent.output)["indexed"] != pages:
            sys.exit(f"This was to export {pages:,} pages: {spent.output}")
        groups = Counter(
            orjson.loads(line)["duplicate_group"]
            for path in to.glob("*.jsonl")
            for line in path.read_bytes().splitlines()
        )
        made = sum(original_of(number) == number for number in range(pages))
        print(
            f"| {pages:,} | {spent.wall:.1f} | {spent.cpu * 1000 / pages:.3f} "
            f"| {spent.driver_mb:.0f} | {spent.largest_other_mb:.0f} "
            f"| {max(groups.values()):,} | {len(groups):,} | {made:,} |",
            flush=True,
        )
        shutil.rmtree(crawl)
        shutil.rmtree(to)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    of_cost = parts.add_parser("cost", help="CPU a page beside a plain export, on real pages")
    of_cost.add_argument("--pages", type=positive, default=10_000)
    of_cost.add_argument("--repeats", type=positive, default=3)
    of_cost.add_argument("--sample", type=Path, default=SAMPLE)
    of_scale = parts.add_parser("scale", help="time and memory, on synthetic pages")
    of_scale.add_argument("--pages", type=positive, nargs="+", default=[100_000, 250_000, 10**6])
    of_scale.add_argument("--workers", type=positive, default=2)
    arguments = parser.parse_args()
    adopt_orphans()
    with TemporaryDirectory() as temporary:
        if arguments.part == "cost":
            cost(arguments.sample, arguments.pages, arguments.repeats, Path(temporary))
        else:
            scale(arguments.pages, arguments.workers, Path(temporary))


if __name__ == "__main__":
    main()
