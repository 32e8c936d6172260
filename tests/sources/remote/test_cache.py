import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest

from indexer.common.errors import InputError, SetupError
from indexer.document.shard import Shard
from indexer.sources.remote import Access, open_remote
from tests.sources.remote.reads import MB, noise, read_all, shard_of

CONTENT = noise(7 * MB)


@pytest.mark.parametrize("server", [{}, {"ranges": False}, {"ranges": False, "framing": "close"}])
def test_processes_that_want_one_file_download_it_once(web, tmp_path, server):
    web.behave(delay=0.3, **server)
    shard = Shard(web.put("a.warc", CONTENT), 0, "")
    with ProcessPoolExecutor(3, multiprocessing.get_context("spawn")) as pool:
        assert set(pool.map(partial(read_all, cache_dir=tmp_path), [shard] * 3)) == {CONTENT}
    web.requests.clear()
    assert read_all(shard, cache_dir=tmp_path) == CONTENT
    assert (web.sent, web.requests) == (len(CONTENT), [])


def test_a_look_at_the_start_fetches_little_and_is_not_wasted(web, tmp_path):
    shard = shard_of(web.put("a.warc", CONTENT))
    with open_remote(shard, Access(tmp_path)) as file:
        file.read(100)
    assert web.sent == MB
    assert read_all(shard, cache_dir=tmp_path) == CONTENT
    assert web.sent == len(CONTENT)


def test_a_partial_download_is_resumed_and_never_taken_as_whole(web, tmp_path):
    shard = Shard(web.put("a.warc", CONTENT), 0, "")
    read_all(shard, cache_dir=tmp_path)
    (data,) = tmp_path.glob("*.data")
    data.write_bytes(CONTENT[:12345])
    web.behave(sent=0, faults=[404])
    with pytest.raises(InputError, match="404"):
        read_all(shard, cache_dir=tmp_path)
    assert read_all(shard, cache_dir=tmp_path) == CONTENT
    assert web.sent == len(CONTENT) - 12345


@pytest.mark.parametrize("lost", ["a-*.data", "a-*.json", "*"])
def test_any_file_of_the_cache_may_be_deleted(web, tmp_path, lost):
    shard = shard_of(web.put("a.warc", CONTENT))
    read_all(shard, cache_dir=tmp_path)
    for file in tmp_path.glob(lost):
        file.unlink()
    assert read_all(shard, cache_dir=tmp_path) == CONTENT
    assert web.sent == 2 * len(CONTENT)


def test_files_of_one_name_and_versions_of_one_file_are_kept_apart(web, tmp_path):
    for name, content in [("1/a.warc", b"one"), ("2/a.warc", b"two"), ("1/a.warc", b"new")]:
        assert read_all(shard_of(web.put(name, content)), cache_dir=tmp_path) == content


def test_a_cache_of_a_later_release_is_refused(web, tmp_path):
    (tmp_path / "warcdex-cache.json").write_text('{"format_version": 2}')
    with pytest.raises(SetupError, match="Upgrade warcdex"):
        read_all(shard_of(web.put("a.warc", b"text")), cache_dir=tmp_path)
