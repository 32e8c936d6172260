import os

import pytest

from indexer.common.errors import SetupError
from indexer.sources.discovery import find_files
from indexer.sources.inputs import find_shards
from tests.archives import gzipped, page, write_crawl


def names(*inputs):
    return [shard.path.rpartition("/")[2] for shard in find_shards(map(str, inputs)).shards]


def test_a_folder_gives_its_archives_by_content_and_counts_the_rest(tmp_path):
    write_crawl(tmp_path / "deep" / "er", files=1)
    (tmp_path / "download.bin").write_bytes(gzipped([page(1)]))
    (tmp_path / "index.cdx").write_text(" CDX N b a m s k r M S V g\n")
    (tmp_path / "._part-00.warc.gz").write_bytes(b"\0\5\26\7 left by macOS")
    assert names(tmp_path) == ["part-00.warc.gz", "download.bin"]
    assert find_shards([str(tmp_path)]).passed_over == [
        str(tmp_path / name) for name in ["._part-00.warc.gz", "index.cdx"]
    ]


def test_a_run_folder_among_the_inputs_is_no_input(tmp_path):
    write_crawl(tmp_path, files=1)
    (ranks := tmp_path / ".warcdex/run/links/pageranks").mkdir(parents=True)
    (ranks / "part-0.tsv").write_text("url\tpagerank\n")
    assert find_shards([str(tmp_path)]).passed_over == []
    assert [file.path for file, _ in find_files([str(ranks)])] == [str(ranks / "part-0.tsv")]


def test_an_archive_with_a_damaged_start_is_not_passed_over(tmp_path):
    stored = gzipped(map(page, range(3)))
    (tmp_path / "crawl.gz").write_bytes(stored[:40] + b"xxxx" + stored[44:])
    assert names(tmp_path) == ["crawl.gz"]


def test_a_file_named_like_an_archive_is_never_passed_over(tmp_path):
    (tmp_path / "lost.WARC.gz").write_text("<Error>Access denied</Error>")
    assert names(tmp_path) == ["lost.WARC.gz"]


def test_overlapping_names_and_looping_links_give_each_file_once(tmp_path):
    write_crawl(tmp_path, files=2)
    (tmp_path / "loop").symlink_to(tmp_path)
    found = names(tmp_path, tmp_path / "*.gz", tmp_path / "part-01.warc.gz")
    assert found == ["part-00.warc.gz", "part-01.warc.gz"]


def test_a_name_with_brackets_is_a_file_before_it_is_a_pattern(tmp_path):
    (tmp_path / "crawl[1].warc").write_bytes(page(1))
    assert names(tmp_path / "crawl[1].warc") == ["crawl[1].warc"]


def test_relative_paths_become_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(write_crawl(tmp_path, files=1))
    assert find_shards(["**/*.gz"]).shards[0].path == str(tmp_path / "part-00.warc.gz")


@pytest.mark.parametrize(
    ("name", "problem"), [("gone.warc", "does not exist"), ("*.warc", "matches no file")]
)
def test_a_missing_input_is_named(tmp_path, name, problem):
    with pytest.raises(SetupError, match=problem):
        names(tmp_path / name)


def test_a_pipe_is_refused_when_named_and_ignored_in_a_folder(tmp_path):
    os.mkfifo(tmp_path / "pipe.warc")
    assert names(tmp_path) == []
    with pytest.raises(SetupError, match="pipe"):
        names(tmp_path / "pipe.warc")


def test_a_name_may_begin_with_a_tilde(tmp_path, monkeypatch):
    (tmp_path / "~draft.warc").touch()
    monkeypatch.chdir(tmp_path)
    assert [shard.path for shard in find_shards(["~draft.warc"]).shards] == [
        str(tmp_path / "~draft.warc")
    ]
