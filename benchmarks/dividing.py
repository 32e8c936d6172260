"""Exports one large file of each kind with one worker and with two, and compares the wall times."""

import argparse
import asyncio
import csv
import json
import random
import shutil
import socket
import statistics
import threading
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import lz4.frame
import pyarrow as pa
import pyarrow.parquet as pq
from aiohttp import web
from isal import igzip
from measuring import SAMPLE, cost_of, positive, warcdex
from warcio import ArchiveIterator
from xxhash import xxh3_128_intdigest

ARCHIVES = ("gzip", "http", "plain", "lz4", "browsertrix", "wacz")
TABLES = ("csv", "jsonl.gz", "parquet", "protobuf")
WORDS_A_ROW = 1000


def record(kind: str, number: int, url: str, block: bytes) -> bytes:
    media = "application/http; msgtype=response" if kind == "response" else "text/plain"
    header = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:{kind}:{number}>\r\n"
        f"WARC-Target-URI: {url}\r\nWARC-Date: 2024-05-06T07:08:09Z\r\n"
        f"Content-Type: {media}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return header.encode() + block + b"\r\n\r\n"


def write_archive(kind: str, sample: Path, count: int, folder: Path) -> Path:
    """The sample's responses, repeated. Browsertrix's texts follow after all pages."""
    with sample.open("rb") as stream:
        found = ArchiveIterator(stream, no_record_parse=True)
        blocks = [each.raw_stream.read() for each in found if each.rec_type == "response"]
    urls = [f"https://example.org/{number}" for number in range(count)]
    records = [
        record("response", n, urls[n], b) for n, b in enumerate(islice(cycle(blocks), count))
    ]
    if kind in ("browsertrix", "wacz"):
        records.insert(0, record("warcinfo", 0, "", b"software: Browsertrix-Crawler"))
        text = b"What the browser showed. " * 80
        records += [record("resource", n, f"urn:text:{url}", text) for n, url in enumerate(urls)]
    packers: dict[str, tuple[str, Callable[[bytes], bytes]]] = {
        "plain": ("warc", bytes),
        "lz4": ("warc.lz4", lz4.frame.compress),
    }
    ending, pack = packers.get(kind, ("warc.gz", partial(igzip.compress, compresslevel=1)))
    with (path := folder / f"crawl.{ending}").open("wb") as file:
        file.writelines(map(pack, records))
    if kind != "wacz":
        return path
    with zipfile.ZipFile(folder / "crawl.wacz", "w") as package:
        package.write(path, f"archive/{path.name}")
    return folder / "crawl.wacz"


def write_table(kind: str, count: int, folder: Path) -> Path:
    """Words of this repository's docs, in lines that a CSV file has to quote."""
    docs = sorted((Path(__file__).resolve().parents[1] / "docs").rglob("*.md"))
    words, rng = " ".join(each.read_text() for each in docs).split(" "), random.Random(0)
    rows = [
        {
            "id": number,
            "title": f"Row {number}",
            "text": " ".join(rng.choices(words, k=WORDS_A_ROW)),
        }
        for number in range(count)
    ]
    path = folder / f"table.{'csv' if kind == 'protobuf' else kind}"
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif kind == "jsonl.gz":
        path.write_bytes(igzip.compress("\n".join(map(json.dumps, rows)).encode(), 1))
    else:
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    if kind != "protobuf":
        return path
    cost_of(warcdex("export", path, "--to", folder / "messages", "--format", "protobuf"))
    messages = b"".join(each.read_bytes() for each in sorted(folder.glob("messages/table-*")))
    (folder / "table.pb").write_bytes(messages)
    return folder / "table.pb"


def serve(folder: Path) -> str:
    """With ranges, for as long as this process lives."""
    app, listener = web.Application(), socket.create_server(("127.0.0.1", 0))
    app.router.add_static("/", folder)
    loop = asyncio.new_event_loop()
    run = partial(web.run_app, app, sock=listener, print=None, handle_signals=False, loop=loop)
    threading.Thread(target=run, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def export(source: object, workers: int, out: Path) -> tuple[float, tuple[int, ...]]:
    """The wall time, and the shards, records and documents with a digest of them."""
    cost = cost_of(warcdex("export", source, "--to", out, "--workers", workers))
    summary = json.loads(cost.output)
    lines = (line for path in out.glob("*.jsonl") for line in path.read_bytes().splitlines())
    digest = sum(map(xxh3_128_intdigest, lines))
    shutil.rmtree(out)
    return cost.wall, (summary["shards_done"], summary["records"], summary["indexed"], digest)


def measure(kind: str, given: argparse.Namespace, folder: Path) -> str:
    if kind in TABLES:
        path, records = write_table(kind, given.rows, folder), given.rows
    else:
        path, records = write_archive(kind, given.sample, given.pages, folder), given.pages
        records += (records + 1) * (kind in ("browsertrix", "wacz"))
    source = f"{serve(folder)}/{path.name}" if kind == "http" else path
    pairs = [[export(source, n, folder / "out") for n in (1, 2)] for _ in range(given.rounds)]
    results = {result for pair in pairs for _, result in pair}
    shards, found, documents, _ = min(results)
    if len(results) > 1 or found != records or not documents:
        raise SystemExit(f"{kind}: {records} records were written, and the runs gave {results}.")
    one, two = (statistics.median(pair[n][0] for pair in pairs) for n in (0, 1))
    ratios = [first[0] / second[0] for first, second in pairs]
    spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if given.rounds > 1 else ""
    return (
        f"{kind:12} {path.stat().st_size / 1e6:5.0f} {shards:7} {one:7.1f} {two:7.1f}  "
        f"{statistics.median(ratios):.2f}{spread}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=ARCHIVES + TABLES, default=ARCHIVES + TABLES)
    parser.add_argument("--sample", type=Path, default=SAMPLE)
    parser.add_argument("--pages", type=positive, default=6000)
    parser.add_argument("--rows", type=positive, default=30_000)
    parser.add_argument("--rounds", type=positive, default=3)
    given = parser.parse_args()
    print(f"{'kind':12} {'MB':>5} {'shards':>7} {'one, s':>7} {'two, s':>7}  ratio")
    for kind in given.kinds:
        with TemporaryDirectory() as folder:
            print(measure(kind, given, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
