import base64
import codecs
import gzip
import random
import struct
import zipfile

import lz4.frame
import pytest

from indexer import read_documents
from indexer.common.errors import InputError
from indexer.document.document import webis_uuid
from indexer.document.tally import Tally
from indexer.sources.compression.codecs import zstd
from indexer.sources.inputs import find_shards
from indexer.sources.mapfile.sequencefile import read_header
from tests import mapfiles
from tests.archives import arc_record, gzipped, html, page, read, record, response, zipped

VERSION = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "no-extension"


def bodies(captures):
    return [capture.body.removeprefix(codecs.BOM_UTF8) for capture in captures]


@pytest.mark.parametrize("counted", [0, 1])
def test_an_arc_version_block_may_count_its_blank_line(path, counted):
    line = b"filedesc://a.arc 0.0.0.0 20080430204825 text/plain %d\n" % (len(VERSION) + counted)
    captures, tally = read(path, line + VERSION + b"\n" + arc_record(1))
    assert (bodies(captures), tally.records, tally.damage) == ([html(1)], 2, [])
    assert captures[0].warc_date == "2008-04-30T20:48:25Z"


@pytest.mark.parametrize("details", ["text/html; charset=x y", "text/html 200 - - 1234 a.arc"])
def test_an_arc_line_may_have_spaces_and_the_fields_of_version_2(path, details):
    url = "http://example.org/?to=http://example.net/a b 1"
    (capture,), _ = read(path, arc_record(1, url=url, details=details))
    assert (capture.url, capture.body) == (url, html(1))


def test_an_arc_id_depends_on_the_record_and_not_on_its_place(tmp_path):
    first, _ = read(tmp_path / "a.arc", arc_record(1) + arc_record(1, words=41))
    moved, _ = read(tmp_path / "b.arc.gz", gzipped([arc_record(2), arc_record(1)]))
    assert first[0].id == moved[1].id == "arc-ed3a5fd68da9cfa74990f8d9d114c549"
    assert len({capture.id for capture in first + moved}) == 3


@pytest.mark.parametrize("pack", [bytes, zstd.compress])
def test_a_zstd_dictionary_is_read_from_the_leading_frame(path, pack):
    dictionary = zstd.train_dict([page(n) for n in range(300)], 2000)
    stored = pack(dictionary.dict_content)
    frames = [zstd.compress(page(n), zstd_dict=dictionary) for n in range(3)]
    lead = struct.pack("<II", 0x184D2A5D, len(stored)) + stored
    captures, tally = read(path, lead + b"".join(frames))
    assert (bodies(captures), tally.damage) == ([html(n) for n in range(3)], [])
    assert captures[0].origin.offset == len(lead)


@pytest.mark.parametrize(
    "compress",
    [zstd.compress, lambda data: lz4.frame.compress(data, block_size=lz4.frame.BLOCKSIZE_MAX4MB)],
)
def test_a_file_compressed_whole_in_large_blocks_is_found_in_a_folder(path, compress):
    image = record(response(random.Random(0).randbytes(3_000_000), "image/png"))
    path.write_bytes(compress(image + page(1)))
    assert bodies(read(path.parent)[0]) == [html(1)]


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wacz_gives_the_archives_in_it_and_in_the_packages_in_it(path, compression):
    inner = zipped({"archive/b.warc": page(2), "pages/pages.jsonl": "{}"}, compression)
    members = {"archive/a.warc.gz": gzipped([page(0), page(1)]), "in.wacz": inner}
    captures, tally = read(path, zipped(members | {"datapackage.json": "{}"}, compression))
    assert [capture.origin[:2] for capture in captures] == [
        (f"{path}!archive/a.warc.gz", 0),
        (f"{path}!archive/a.warc.gz", len(gzipped([page(0)]))),
        (f"{path}!in.wacz!archive/b.warc", 0),
    ]
    assert not tally.damage


def test_a_member_that_is_no_archive_is_reported_and_the_rest_is_read(path):
    captures, tally = read(path, zipped({"a.warc.gz": "<Error/>", "b.warc": page(1)}))
    assert bodies(captures) == [html(1)]
    assert [damage.origin.file for damage in tally.damage] == [f"{path}!a.warc.gz"]


def test_a_cut_off_wacz_keeps_its_whole_records(path):
    stored = zipped({"archive/a.warc.gz": gzipped(map(page, range(9)))})
    captures, tally = read(path, stored[: len(stored) // 2])
    assert bodies(captures)[:3] == [html(n) for n in range(3)]
    assert tally.damage


def test_other_zip_files_in_a_folder_are_passed_over(path):
    path.write_bytes(zipped({"word/document.xml": "<x/>"}))
    assert find_shards([str(path.parent)]) == ([], [str(path)])


LAYOUTS = [("", False), *((codec, blocks) for codec in mapfiles.CODECS for blocks in (False, True))]


@pytest.mark.parametrize(("codec", "in_blocks"), LAYOUTS)
def test_a_mapfile_gives_its_pages_under_their_stored_keys(path, codec, in_blocks):
    pairs = [mapfiles.pair(n, html(n, 400).decode()) for n in range(5)]
    captures, tally = read(path, mapfiles.mapfile(pairs, codec, in_blocks))
    assert (bodies(captures), tally.damage) == ([html(n, 400) for n in range(5)], [])
    assert [capture.uuid for capture in captures] == [
        webis_uuid("corpus", f"doc-{n}") for n in range(5)
    ]


def test_sequence_files_from_hadoop_itself_are_read_in_every_compression(shared_data):
    contents = {}
    for sample in (shared_data / "hadoop/sequencefile").iterdir():
        with sample.open("rb") as file:
            contents[sample.name] = [p[1:3] for p in read_header(file).pairs(file, "", Tally())]
    assert len(contents) == 12
    assert list(contents.values()) == [[(b"Alice", b"Practice"), (b"Bob", b"Hope")]] * 12


GERMAN = "<html><meta charset=latin1><title>Grüße aus Köln</title></html>"
IN_BASE64 = base64.b64encode(GERMAN.encode("latin-1")).decode()


@pytest.mark.parametrize(
    "stored",
    [
        mapfiles.pair(1, GERMAN, Content_Type="text/html; charset=koi8-r"),
        mapfiles.pair(1, IN_BASE64, "base64"),
        mapfiles.pair(1, IN_BASE64, Content_Type="text/html; charset=odd"),
        mapfiles.pair(
            1,
            f"26\r\n{GERMAN[:38]}\r\n19\r\n{GERMAN[38:]}\r\n0\r\n\r\n",
            Transfer_Encoding="chunked",
        ),
        mapfiles.pair(
            1, base64.b64encode(gzip.compress(GERMAN.encode("latin-1"))).decode(), "base64"
        ),
    ],
    ids=["text", "base64", "base64 labelled plain", "chunked", "gzip"],
)
def test_each_way_of_storing_a_body_gives_the_same_title(path, stored):
    path.write_bytes(mapfiles.mapfile([stored]))
    (document,) = read_documents(path)
    assert [v for k, v in document.items() if k.startswith("title")] == ["Grüße aus Köln"]


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ("apple\nbanana\ncherry\nfig\n",) * 2,
        ("d41d8cd98f00b204e9800998ecf8427e\n",) * 2,
        ("11\r\nYears:\r\n2019\r\nend\r\n0\r\n\r\n", "Years:\r\n2019\r\nend"),
    ],
)
def test_text_that_looks_encoded_stays_text(path, stored, text):
    captures, _ = read(
        path, mapfiles.mapfile([mapfiles.pair(1, stored, Content_Type="text/plain")])
    )
    assert bodies(captures) == [text.encode()]


def test_a_damaged_block_counts_each_of_its_records(path):
    blocks = [mapfiles.block([mapfiles.pair(n, "<p>x")] * 3) for n in range(3)]
    blocks[1] = blocks[1][:-30] + bytes(30)
    captures, tally = read(path, mapfiles.header("BZip2", True) + b"".join(blocks))
    assert (len(captures), tally.skipped) == (6, {"damaged": 3})


def test_an_unknown_hadoop_codec_is_named(path):
    with pytest.raises(InputError, match="Lzo"):
        read(path, mapfiles.header("Lzo", True))


def test_a_mapfile_root_gives_its_data_partitions_alone(shared_data):
    shards, _ = find_shards([str(shared_data / "guide/mapfile")])
    assert [shard.path.split("/")[-2:] for shard in shards] == [
        [f"data-r-0000{n}", "data"] for n in range(7)
    ]
