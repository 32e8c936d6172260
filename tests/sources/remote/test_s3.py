import sys

import pytest

from indexer.common.errors import InputError, SetupError
from indexer.document.shard import Shard
from indexer.sources.remote import list_remote
from scripts.ports import free_port
from tests.sources.remote.reads import MB, noise, read_all, shard_of
from tests.sources.remote.s3_server import KEY, PRIVATE, PUBLIC, SECRET, put

CONTENT = noise(6 * MB)
TREE = ["tree/a.warc.gz", "tree/b [1].warc.gz", "tree/deep/c.warc.gz", "tree/notes", "treetop"]


@pytest.mark.parametrize("size", [0, 1, len(CONTENT)])
def test_a_public_object_is_read_without_credentials(s3, tmp_path, size):
    url = put(s3, PUBLIC, f"größe {size}+#?.warc", CONTENT[:size])
    assert shard_of(url).size == size
    assert read_all(shard_of(url)) == CONTENT[:size]
    assert read_all(Shard(url, 0, ""), cache_dir=tmp_path) == CONTENT[:size]


def test_a_private_object_needs_the_right_credentials(s3, monkeypatch):
    url = put(s3, PRIVATE, "a.warc", CONTENT)
    with pytest.raises(SetupError, match=r"403 .*AWS_ACCESS_KEY_ID"):
        list_remote(url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    with pytest.raises(SetupError, match="AWS settings cannot be used"):
        list_remote(url)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(SetupError, match="SignatureDoesNotMatch"):
        list_remote(url)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert read_all(shard_of(url)) == CONTENT


def test_a_presigned_url_is_read(s3):
    put(s3, PRIVATE, "signed=1 a.warc", CONTENT)
    url = s3.generate_presigned_url("get_object", {"Bucket": PRIVATE, "Key": "signed=1 a.warc"})
    assert read_all(shard_of(url)) == CONTENT


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("tree", TREE[:4]),
        ("tree/", TREE[:4]),
        ("tree/*.gz", TREE[:2]),
        ("tree/?.warc.gz", TREE[:1]),
        ("tree/**/*.gz", TREE[:3]),
        ("tree/d*", TREE[2:3]),
    ],
)
def test_prefixes_and_globs_name_what_they_would_on_disk(s3, name, keys):
    urls = {key: put(s3, PUBLIC, key, key.encode()) for key in TREE}
    expected = [(shard_of(urls[key]), False) for key in keys]
    assert list_remote(f"s3://{PUBLIC}/{name}") == expected


def test_a_listing_goes_past_its_first_page(s3):
    urls = [put(s3, PUBLIC, f"many/{number:04}.warc", b"x") for number in range(1005)]
    assert [shard.path for shard, _ in list_remote(f"s3://{PUBLIC}/many")] == urls
    assert set(urls) <= {shard.path for shard, _ in list_remote(f"s3://{PUBLIC}")}


@pytest.mark.parametrize("name", [f"{PUBLIC}/gone", f"{PUBLIC}/gone/*.gz", "gone", "gone/a", ""])
def test_a_name_that_matches_nothing_is_refused(s3, monkeypatch, name):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    with pytest.raises(
        SetupError, match=r"Cannot read s3://.*: .*(no object|NoSuchBucket|no single)"
    ):
        list_remote(f"s3://{name}")


def test_a_replaced_object_is_refused(s3):
    shard = shard_of(put(s3, PUBLIC, "replaced.warc", b"old"))
    put(s3, PUBLIC, "replaced.warc", b"new")
    with pytest.raises(InputError, match="changed on the server"):
        read_all(shard)


def test_a_gzip_label_changes_no_byte(s3):
    s3.put_object(Bucket=PUBLIC, Key="label.warc.gz", Body=CONTENT, ContentEncoding="gzip")
    assert read_all(shard_of(f"s3://{PUBLIC}/label.warc.gz")) == CONTENT


def test_throttling_and_broken_transfers_are_waited_out(web):
    web.put("bucket/a.warc", CONTENT)
    web.faults = [503, 503, ("cut", MB // 2), "drop", 500, None, ("cut", 0), 429]
    assert read_all(shard_of("s3://bucket/a.warc")) == CONTENT
    assert not web.faults


def test_an_unreachable_endpoint_is_refused(web, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    for url in ("s3://bucket/a.warc", "s3://bucket/"):
        with pytest.raises(SetupError, match=r"AWS_ENDPOINT_URL.* cannot be reached"):
            list_remote(url)


def test_without_the_extra_the_install_command_is_named(web, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(SetupError, match=r"pip install 'warcdex\[s3\]'"):
        list_remote("s3://bucket/a.warc")


def test_keys_in_the_url_are_refused_and_not_repeated(web):
    with pytest.raises(SetupError, match="Set AWS_ACCESS_KEY_ID") as refusal:
        list_remote("s3://key:hunter2/x@bucket/a.warc")
    assert "hunter2" not in str(refusal.value)
