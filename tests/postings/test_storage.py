import json
import random
import tracemalloc

import pytest

from indexer.common.errors import SetupError
from indexer.document.tally import Tally
from indexer.postings.building import inverting, merging
from indexer.postings.building.sink import PostingsSink
from indexer.postings.storage import streams
from indexer.postings.storage.folder import publish_index
from indexer.postings.storage.index import Index
from tests.inline import InlinePool
from tests.postings.indexes import USUAL, build, document, ids, write_runs


def test_an_interrupted_merge_leaves_no_index_or_the_earlier_one(tmp_path):
    runs = write_runs(tmp_path, [document("1", "disk")], [document("2", "disk")])
    with pytest.raises(KeyboardInterrupt):
        publish_index(tmp_path, runs, USUAL, InlinePool(tasks=3))
    assert [path.name for path in tmp_path.iterdir()] == [".warcdex"]
    with pytest.raises(SetupError, match="is not finished"):
        Index(tmp_path)

    publish_index(tmp_path, runs[:1], USUAL, InlinePool())
    with pytest.raises(KeyboardInterrupt):
        publish_index(tmp_path, runs, USUAL, InlinePool(tasks=3))
    assert ids(earlier := Index(tmp_path), "disk") == ["1"]

    publish_index(tmp_path, runs, USUAL, InlinePool())
    assert (ids(earlier, "disk"), ids(Index(tmp_path), "disk")) == (["1"], ["1", "2"])
    assert len(list(tmp_path.glob("*.postings"))) == 1


def test_an_interrupted_shard_leaves_no_run(tmp_path, monkeypatch):
    monkeypatch.setattr(inverting, "CAPACITY", 1)
    sink = PostingsSink(tmp_path, USUAL)
    with pytest.raises(KeyboardInterrupt), sink.open("shard", Tally()) as write:
        write(document("1", "disk"))
        write(document("2", "disk"))
        raise KeyboardInterrupt
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_document_with_a_faulty_date_fails_alone(tmp_path):
    sink = PostingsSink(tmp_path, USUAL)
    with sink.open("shard", tally := Tally()) as write:
        write(document("1", "disk", date="yesterday"))
        write(document("2", "disk"))
    publish_index(tmp_path, [sink.path_of("shard")], USUAL, InlinePool())
    assert ([each.id for each in tally.failures], ids(Index(tmp_path), "disk")) == (["1"], ["2"])


def test_a_newer_format_is_neither_read_nor_overwritten(tmp_path):
    build(tmp_path, [document("1", "disk")])
    path = tmp_path / "postings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    for use in (lambda: Index(tmp_path), PostingsSink(tmp_path, USUAL).prepare):
        with pytest.raises(SetupError, match="format version 2, and this warcdex knows 1"):
            use()


def test_a_damaged_or_missing_file_is_named(tmp_path):
    start = build(tmp_path, [document("1", "disk")]).file.section("terms").start
    (path,) = tmp_path.glob("*.postings")
    whole = path.read_bytes()
    for content in (whole[:-1], bytes(len(whole)), whole[:start] + b"??" + whole[start + 2 :]):
        path.write_bytes(content)
        with pytest.raises(SetupError, match="cut off or damaged"):
            ids(Index(tmp_path), "disk")
    path.unlink()
    with pytest.raises(SetupError, match=f"Cannot read {path}"):
        Index(tmp_path)


@pytest.mark.long
def test_memory_does_not_grow_with_the_lists(tmp_path, monkeypatch):
    monkeypatch.setattr(inverting, "CAPACITY", 10_000)
    monkeypatch.setattr(streams, "STRETCH", 2_000)
    monkeypatch.setattr(merging, "FAN_IN", 3)
    text = " ".join(random.Random(1).choices(["disk", "drive"], k=2_000))

    def peak(documents):
        pages = [document(str(number), text) for number in range(documents)]
        tracemalloc.start()
        try:
            assert build(tmp_path / str(documents), pages[::2], pages[1::2]).size == documents
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Holding one term's positions would take 8 bytes for every second word.
    # Two tries, since a table of the interpreter's own may grow during one.
    assert min(peak(300), peak(301)) - peak(30) < 270 * 2_000
