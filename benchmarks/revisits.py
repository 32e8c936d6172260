"""What revisits cost a corpus that has none, and how time and memory grow where there are many."""

import argparse
import hashlib
import json
import random
import shutil
import sys
from base64 import b32encode
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
from isal import igzip
from measuring import SAMPLE, adopt_orphans, cost_of, positive, warcdex, write_pages

FILE_CAPTURES = 10_000
MONTHS, MONTHS_WITH_PAYLOAD = 10, (1, 4, 8)
_WORDS = "the river runs past an old mill and a bridge where people from town meet on sunday"


def cost(sample: Path, pages: int, repeats: int, other: Path, folder: Path) -> None:
    """The least of several tries, in turns, since other work on the machine only adds."""
    archive, to = folder / "pages.warc.gz", folder / "to"
    write_pages(sample, pages, archive)
    _, *call = warcdex("export", archive, "--to", to, "--workers", 1)
    least = dict.fromkeys((other, Path(sys.executable)), float("inf"))
    for python in [*least] * repeats:
        least[python] = min(least[python], cost_of([python, "-P", *call]).cpu * 1000 / pages)
        shutil.rmtree(to)
    theirs, ours = least.values()
    print("| Pages | The other, ms a page | This one | Ratio |\n" + "|---" * 4 + "|")
    print(f"| {pages:,} | {theirs:.3f} | {ours:.3f} | {ours / theirs:.3f} |")


def title_of(page: int, month: int) -> str:
    return f"Page {page} of month {max(each for each in MONTHS_WITH_PAYLOAD if each <= month)}"


def capture(page: int, month: int) -> bytes:
    """A revisit names its original by the digest alone, as Heritrix does."""
    title, is_revisit = title_of(page, month), month not in MONTHS_WITH_PAYLOAD
    text = " ".join(random.Random(title).choices(_WORDS.split(), k=40))
    body = f"<title>{title}</title><p>{text}</p>".encode()
    block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + (b"" if is_revisit else body)
    header = (
        f"WARC/1.0\r\nWARC-Type: {'revisit' if is_revisit else 'response'}\r\n"
        f"WARC-Record-ID: <urn:capture:{page}:{month}>\r\n"
        f"WARC-Target-URI: http://example.org/{page}\r\n"
        f"WARC-Date: 2024-{month:02}-06T07:08:09Z\r\n"
        f"WARC-Payload-Digest: sha1:{b32encode(hashlib.sha1(body).digest()).decode()}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return igzip.compress(header.encode() + block + b"\r\n\r\n", 1)


def write_months(folder: Path, pages: int) -> None:
    """Each month visits the pages in another order, so a file's originals lie in many files."""
    folder.mkdir()
    for month in range(1, MONTHS + 1):
        order = random.Random(month).sample(range(pages), pages)
        for first in range(0, pages, FILE_CAPTURES):
            records = (capture(page, month) for page in order[first : first + FILE_CAPTURES])
            (folder / f"{month:02}-{first:09}.warc.gz").write_bytes(b"".join(records))


def right_revisits(export: Path) -> int:
    right = 0
    for path in export.glob("*.jsonl"):
        for document in map(orjson.loads, path.read_bytes().splitlines()):
            page, month = map(int, document["warc_record_id"].strip("<>").split(":")[2:])
            right += "revisit_of" in document and title_of(page, month) in document.values()
    return right


def scale(sizes: list[int], workers: int, folder: Path) -> None:
    print(
        "| Captures | Revisits with the right text | Wall, s | CPU a capture, ms "
        "| Driver's peak, MB | Worker's peak, MB | Lists, bytes a capture |\n" + "|---" * 7 + "|"
    )
    for pages in (size // MONTHS for size in sizes):
        crawl, to, captures = folder / "crawl", folder / "to", pages * MONTHS
        write_months(crawl, pages)
        call = warcdex("export", crawl, "--to", to, "--workers", workers)
        spent = cost_of(call, watch_memory=True)
        if json.loads(spent.output)["indexed"] != captures:
            sys.exit(f"This was to export {captures:,} captures: {spent.output}")
        lists = sum(path.stat().st_size for path in to.glob(".warcdex/run/captures/*/*"))
        print(
            f"| {captures:,} | {right_revisits(to):,} | {spent.wall:.0f} "
            f"| {spent.cpu * 1000 / captures:.2f} | {spent.driver_mb:.0f} "
            f"| {spent.largest_other_mb:.0f} | {lists / captures:.0f} |",
            flush=True,
        )
        shutil.rmtree(crawl)
        shutil.rmtree(to)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    of_cost = parts.add_parser("cost", help="CPU a page beside another install, on real pages")
    of_cost.add_argument("other", type=Path, help="the Python of a warcdex without capture lists")
    of_cost.add_argument("--pages", type=positive, default=10_000)
    of_cost.add_argument("--repeats", type=positive, default=5)
    of_cost.add_argument("--sample", type=Path, default=SAMPLE)
    of_scale = parts.add_parser("scale", help="time and memory, where 70%% are revisits")
    of_scale.add_argument("--captures", type=positive, nargs="+", default=[100_000, 10**6])
    of_scale.add_argument("--workers", type=positive, default=2)
    given = parser.parse_args()
    adopt_orphans()
    with TemporaryDirectory() as temporary:
        if given.part == "cost":
            cost(given.sample, given.pages, given.repeats, given.other, Path(temporary))
        else:
            scale(given.captures, given.workers, Path(temporary))


if __name__ == "__main__":
    main()
