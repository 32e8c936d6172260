import gzip
import io
import random

import pytest

from indexer.common.errors import SetupError
from indexer.sources.remote import is_path_list, shards_of_list
from tests.archives import gzipped, page

PATHS = ["crawl-data/CC-MAIN-2024-10/warc/00000.warc.gz", "crawl-data/wet/00001.warc.wet.gz"]
CLEAN = "".join(f"{path}\n" for path in PATHS)
BASE = "http://127.0.0.1/data"


def urls(content, base=BASE):
    return [shard.path for shard in shards_of_list(io.BytesIO(content), "warc.paths", base)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.strip().encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        f"# Note: a sample\n\n  /{PATHS[0]} \t\n\n./{PATHS[1]}\n{PATHS[0]}\n".encode(),
        "".join(f'"{path}"\r\n' for path in PATHS).encode(),
    ],
)
def test_lists_as_editors_save_them_name_the_same_files(saved, pack):
    file = io.BytesIO(pack(saved))
    assert is_path_list(file)
    assert file.read() == pack(saved)
    assert urls(pack(saved)) == [f"{BASE}/{path}" for path in PATHS]


@pytest.mark.parametrize(
    ("base", "url"),
    [
        (f"{BASE}/", f"{BASE}/a%20%231.warc"),
        (f"{BASE}?sig=a/b", f"{BASE}/a%20%231.warc?sig=a/b"),
        ("s3://bucket/", "s3://bucket/a #1.warc"),
    ],
)
def test_a_path_is_joined_as_its_base_needs(base, url):
    assert urls(b"a #1.warc", base) == [url]


def test_a_long_list_costs_no_request(web):
    lines = "".join(f"{number}.warc.gz\n" for number in range(90_000))
    assert len(urls(gzip.compress(lines.encode()), web.url)) == 90_000
    assert web.requests == []


def test_a_local_base_gives_absolute_paths_with_sizes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.warc").write_text("12345")
    shards = shards_of_list(io.BytesIO(b"a.warc\ngone.warc"), "list", ".")
    assert [(shard.path, shard.size) for shard in shards] == [
        (f"{tmp_path}/a.warc", 5),
        (f"{tmp_path}/gone.warc", 0),
    ]
    with pytest.raises(SetupError, match="neither a folder nor a URL"):
        urls(b"a.warc", "data.example.org")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n", "lists no files"),
        (page(1), "line 1 is no path"),
        (gzipped([page(1)]), "line 1 is no path"),
        (b"<html>Access denied</html>", "line 1 is no path"),
        (b"a" * 10**6, "line 1: it is over 8192 characters"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or cut off"),
    ],
    ids=["blank", "warc", "warc.gz", "html", "one long line", "cut off"],
)
def test_what_is_no_list_is_refused(content, message):
    assert not is_path_list(io.BytesIO(content))
    with pytest.raises(SetupError, match=message):
        urls(content)


def test_an_index_is_not_taken_for_a_list():
    line = b"org,example)/ 20240506 http://example.org/ text/html 200 ABC - - 9 0 a.warc.gz\n"
    assert not is_path_list(io.BytesIO(line))


def test_a_damaged_compressed_list_is_whole_or_refused():
    stored, chance, refused = gzip.compress(CLEAN.encode(), mtime=0), random.Random(0), 0
    for _ in range(300):
        damaged = bytearray(stored)
        damaged[chance.randrange(len(stored))] ^= chance.randrange(1, 256)
        try:
            assert urls(bytes(damaged)) == urls(stored)
        except SetupError:
            refused += 1
    assert refused > 200
