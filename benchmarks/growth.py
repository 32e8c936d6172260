"""How the CPU time of one page grows with its size, for shapes that invite quadratic work.

Each shape is read, extracted and searched for links at two sizes. Linear work gives a ratio of
about 1, and quadratic work one of up to 4.
"""

import argparse
import gzip
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import positive

FACTOR = 4
MARKS = "\u0301\u0316"
HTML = "Content-Type: text/html; charset=utf-8"


def repeated(unit: str, size: int) -> str:
    return unit * (size // len(unit.encode()))


def numbered(unit: str, size: int) -> str:
    return "".join(unit.format(n) for n in range(size // len(unit.format(size))))


def deep(unit: str, size: int) -> str:
    return "".join(unit.format(n) for n in range(min(1900, size // 500)))


def han(size: int) -> str:
    return "".join(chr(0x4E00 + n % 20_000) for n in range(size // 3))


def warc(body: str | bytes, head: str = HTML, url: str = "http://example.org/") -> bytes:
    block = f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n".encode()
    block += body.encode() if isinstance(body, str) else body
    header = f"WARC-Type: response\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(block)}"
    return f"WARC/1.0\r\n{header}\r\n\r\n".encode() + block + b"\r\n\r\n"


def wiki(text: str) -> bytes:
    page = f"<title>A</title><ns>0</ns><id>1</id><revision><text>{text}</text></revision>"
    return f'<mediawiki xml:lang="en"><page>{page}</page></mediawiki>'.encode()


SHAPES: dict[str, Callable[[int], bytes]] = {
    "paragraphs": lambda n: warc(repeated("<p>Some words of a sentence.</p>", n)),
    "combining marks": lambda n: warc("<p>a" + repeated(MARKS, n)),
    "marks that decompose": lambda n: warc("<p>a" + repeated("\u0f73", n)),
    "marks in a title": lambda n: warc("<title>a" + repeated(MARKS, n)),
    "marks in the address": lambda n: warc("<p>a", url="http://a/a" + repeated(MARKS, n // 4)),
    "marks in a link's host": lambda n: warc(f'<a href="//a{repeated(MARKS, n)}">a'),
    "marks in a wiki's link": lambda n: wiki(f"[[a{repeated(MARKS, n)}]]"),
    "marks in a category": lambda n: wiki(f"[[Category:a{repeated(MARKS, n)}]]"),
    "tag names": lambda n: warc(numbered("<t{0}>a</t{0}>", n)),
    "end tag names": lambda n: warc(numbered("a</t{0}>", n)),
    "attribute names": lambda n: warc(numbered("<p a{0} b{0} c{0}>a", n)),
    "attribute names of fonts": lambda n: warc(numbered("<font a{0} b{0} c{0}>a</font>", n)),
    "names in a drawing": lambda n: warc("a<svg><title>" + numbered("<t{0} a{0}></t{0}>", n)),
    "nesting in a drawing": lambda n: warc("a<svg><title>" + repeated("<div>", n)),
    "doctypes": lambda n: warc(numbered("<!doctype d{0}>", n) + "a"),
    "titles in a drawing": lambda n: warc(
        "a<svg>" + "<g>" * min(1900, n // 500) + repeated("<title>a</title>", n)
    ),
    "metas": lambda n: warc(numbered("<meta name=m{0} charset=c{0}>", n) + "a", ""),
    "options": lambda n: warc("<select>" + repeated("<option selected>a", n)),
    "text before a table": lambda n: warc("<table>" + repeated("text <tr>", n)),
    "text in pieces": lambda n: warc(repeated("text </x>", n)),
    "cells": lambda n: warc("<table><tr><th>a" + repeated("<tr><td rowspan=0>a<td>b", n)),
    "wide cells": lambda n: warc("<table>" + numbered("<tr><th colspan={0}>a<td>b", n)),
    "formulas": lambda n: warc(repeated("<span class=katex><math><mi>a</mi></math></span>", n)),
    "nested formulas": lambda n: warc(deep("<span class=katex>", n) + repeated("<math/>", n)),
    "nested hidden text": lambda n: warc(deep("<div class=tab hidden>" + "a" * 20, n) + "a" * n),
    "streamed parts": lambda n: warc(
        numbered("<template id=B:{0}></template><p>a</p><div hidden id=S:{0}>b</div>", n)
    ),
    "nested streamed parts": lambda n: warc(
        deep("<template id=P:{0}></template><div hidden id=S:{0}>", n) + repeated("<p>a", n)
    ),
    "nested exponents": lambda n: warc(repeated("<sup>a" * 50 + "</sup>" * 50, n)),
    "nested quotations": lambda n: warc(deep("<blockquote>", n) + repeated("<p>a", n)),
    "bodies": lambda n: warc(repeated("<body>a", n)),
    "misnested formatting": lambda n: warc(repeated("<b><p>a</b>a</p>", n)),
    "open comments": lambda n: warc("a" + repeated("<!--a>", n)),
    "open brackets": lambda n: warc(repeated("a <", n)),
    "links": lambda n: warc(numbered("<a href={0}>a</a><area href={0}>", n)),
    "nested links": lambda n: warc(
        numbered("<a href={0}><object>", min(n // 50, 15_000)) + repeated("text ", n)
    ),
    "a long base": lambda n: warc(f"<base href=/{'a' * n}/>" + numbered("<a href={0}>a</a>", n)),
    "a long address": lambda n: warc(
        numbered("<a href={0}>a</a>", n), url=f"http://example.org/{'a' * (n // 4)}/"
    ),
    "a long host": lambda n: warc("<p>a", url=f"http://{han(n // 4)}/"),
    "a link's long host": lambda n: warc(f'<a href="//{han(n)}">a'),
    "a link's parent folders": lambda n: warc(f'<a href="{"a/" * (n // 5)}{"../" * (n // 5)}">a'),
    "undeclared bytes": lambda n: warc(repeated("<p>Grüße", n).encode("cp1252"), ""),
    "interim responses": lambda n: warc(repeated("HTTP/1.1 100\r\n\r\n", n)),
    "chunks of wrong sizes": lambda n: warc(
        repeated("ffffff\r\n<p>a\r\n", n), f"{HTML}\r\nTransfer-Encoding: chunked"
    ),
    "gzip members": lambda n: warc(gzip.compress(b"<p>a", mtime=0) * (n // 24)),
}


def seconds_of(content: bytes, path: Path) -> Iterator[float]:
    """Of extraction, then of links. Imports come late, so that --python can hide the module."""
    import mmap

    from indexer.cluster.sandbox.beacon import BEACON_BYTES, Beacon
    from indexer.document.tally import Tally
    from indexer.extract.pages import Extraction
    from indexer.extract.selection import Selection
    from indexer.passes.links.collecting import collect_links
    from indexer.run.reading.documents import Reading, documents_of
    from indexer.sources.inputs import find_shards, open_archive
    from indexer.sources.remote import Access

    path.write_bytes(content)
    (shard,), tally = find_shards([str(path)]).shards, Tally()
    reading = Reading(Access(), Selection(), Extraction("warcdex", None))
    started = time.process_time()
    with open_archive(shard, Access()) as archive:
        list(documents_of(archive.records(tally, None), shard, reading, tally))
    yield (extracted := time.process_time()) - started
    beacon = Beacon(mmap.mmap(-1, BEACON_BYTES), {})
    with open_archive(shard, Access()) as archive:
        collect_links(archive, path.with_suffix(".links"), Selection(), Tally(), beacon)
    yield time.process_time() - extracted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help="parts of their names; all by default")
    parser.add_argument("--kilobytes", type=positive, default=200, help="of the smaller page")
    parser.add_argument("--rounds", type=positive, default=3, help="of which the quickest counts")
    parser.add_argument("--python", action="store_true", help="without the compiled module")
    options = parser.parse_args()
    if options.python:
        sys.modules["indexer.extract.native._native"] = None
    sizes = 1000 * options.kilobytes, 1000 * options.kilobytes * FACTOR
    print(f"{'':26}{'extraction, ms':>18}{'ratio':>7}{'links, ms':>18}{'ratio':>7}")
    with TemporaryDirectory() as folder:
        paths = (Path(folder, f"{number}.warc") for number in count())
        list(seconds_of(SHAPES["undeclared bytes"](1000), next(paths)))  # Loads the models.
        for name, make in SHAPES.items():
            if options.shapes and not any(part in name for part in options.shapes):
                continue
            costs = []
            for content in map(make, sizes):
                rounds = [list(seconds_of(content, next(paths))) for _ in range(options.rounds)]
                costs.append([1000 * min(own) for own in zip(*rounds, strict=True)])
            columns = (
                f"{small:9.0f}{large:9.0f}{large / small / FACTOR:7.1f}"
                for small, large in zip(*costs, strict=True)
            )
            print(f"{name:26}{''.join(columns)}", flush=True)


if __name__ == "__main__":
    main()
