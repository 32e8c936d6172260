"""One crawl in each of the forms in which records can be read at their offsets."""

import bz2
import gzip
import lzma
import zipfile

import lz4.frame

from indexer.document.tally import Tally
from indexer.sources.compression.codecs import zstd
from indexer.sources.inputs import open_archive
from indexer.sources.remote import Access
from tests import dumps, mapfiles
from tests.archives import arc_record, gzipped, html, page, record, response, zipped

COMPRESSIONS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "zstd": zstd.compress,
    "lz4": lz4.frame.compress,
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
}


def segments(number):
    block = response(html(number))
    url = f"http://example.org/{number}"
    first = record(block[:90], name=number, url=url, WARC_Segment_Number=1)
    rest = record(
        block[90:],
        kind="continuation",
        name=f"{number}-2",
        url=url,
        WARC_Segment_Number=2,
        WARC_Segment_Origin_ID=f"<urn:test:{number}>",
        WARC_Segment_Total_Length=len(block),
    )
    return first, rest


def warc_records(random):
    """With wrong lengths, segments, and records that hold an archive."""
    records, waiting = [], []
    for number in range(30):
        kind = random.random()
        if kind < 0.1:
            first, rest = segments(number)
            records.append(first)
            waiting.append(rest)
        elif kind < 0.2:
            records.append(record(response(page(99) * 2, "text/plain"), name=number))
        elif kind < 0.3:
            records.append(page(number, length=random.choice([3, 400, 9000])))
        else:
            records.append(page(number, random.choice([5, 50, 6000])))
        if waiting and random.random() < 0.5:
            records.append(waiting.pop())
    return records + waiting


def packed(records, compress, random):
    """Each record by itself, all as one, or in members that begin anywhere."""
    whole, step = b"".join(records), random.randrange(2000, 30000)
    cut = [whole[start : start + step] for start in range(0, len(whole), step)]
    return [b"".join(map(compress, parts)) for parts in (records, [whole], cut)]


def every_form(random):
    """Names and contents."""
    warc = warc_records(random)
    arc = [arc_record(number, random.choice([5, 3000])) for number in range(12)]
    for compress in COMPRESSIONS.values():
        yield from (("a.warc", content) for content in packed(warc, compress, random))
        yield from (("a.arc", content) for content in packed(arc, compress, random))
    first, rest = segments(77)
    members = {
        "archive/a!b.warc.gz": gzipped([*warc, first]),
        "archive/b.warc": b"".join([rest, *warc]),
        "pages/pages.jsonl": b'{"url": "http://example.org/1", "text": "Shown"}\n' * 2,
        "inner.wacz": zipped({"c.arc.gz": gzipped(arc)}),
    }
    yield "a.wacz", zipped(members)
    yield "a.wacz", zipped(members, zipfile.ZIP_DEFLATED)
    pairs = [mapfiles.pair(number, html(number).decode()) for number in range(9)]
    for codec in mapfiles.CODECS:
        yield "data", mapfiles.mapfile(pairs, codec)
    for codec in ("", "Gzip"):
        yield "data", mapfiles.mapfile(pairs, codec, in_blocks=False)
    pages = [dumps.page(number, text="Wort " * random.randrange(2000)) for number in range(1, 14)]
    yield "a.xml", dumps.dump(*pages)
    yield "a.xml", dumps.dump(*pages).decode().encode("utf-16")
    yield "a.xml.bz2", bz2.compress(dumps.dump(*pages))
    yield "a.xml.bz2", dumps.multistream(pages, 3)
    yield "a.csv", b"id,text\n" + b"".join(b"%d,Row number %d\n" % (n, n) for n in range(9))


def scanned(shard):
    with open_archive(shard, Access()) as archive:
        return {each.origin: each for each in archive.records(Tally(), None)}


def looked_up(shard, origins, **access):
    with open_archive(shard, Access(**access)) as archive:
        found = list(archive.records_at(origins))
    assert len({each.origin for each in found}) == len(found)
    return {each.origin: each for each in found}
