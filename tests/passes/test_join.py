from uuid import UUID

import msgpack

from indexer.common.storage import fingerprint
from indexer.document.document import webis_uuid
from indexer.document.shard import Shard
from indexer.passes.join import steps
from indexer.signals.kinds import Kind, SideFile, key_of


def test_rows_of_one_page_meet_though_the_file_is_spilled_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "SPILL_BYTES", 1000)
    (tmp_path / "ranks").write_text("".join(f"doc-{n % 7} 1\n" for n in range(70)))
    side_file = SideFile(Kind.PAGE_RANK, Shard(str(tmp_path / "ranks"), 0, ""))
    join, shard = steps.Join(tmp_path, (side_file,), "x"), Shard("/crawl.warc", 0, "")

    steps.bucket_rows(join, side_file, lambda position: None)
    steps.list_keys(join, shard, join.keys("doc-3", "http://example.org/"))
    steps.gather_keys(join, [shard], tmp_path / "keys")
    steps.join_buckets(join, range(steps.BUCKETS), [tmp_path / "keys"], tmp_path / "joined")
    steps.deal_signals(join, 0, [shard], [tmp_path / "joined"])

    assert len(join.row_files(side_file)) > 5
    signals = msgpack.unpackb(join.signals_path(shard).read_bytes())
    assert signals == {key_of("doc-3", "x"): msgpack.packb({"pageranks": 10.0})}


def test_an_ids_key_is_the_uuid_that_a_mapfile_stores():
    for name in ["doc-1", "<urn:uuid:1>", "größe"]:
        assert key_of(name, "corpus") == UUID(webis_uuid("corpus", name)).bytes
    assert key_of("urn:uuid:1", "corpus") == key_of("<urn:uuid:1>", "corpus")


def test_rows_that_an_earlier_release_left_are_not_taken_for_current(tmp_path):
    side_file = SideFile(Kind.SPAM, Shard("/labels.csv", 0, ""))
    rows = tmp_path / "join-1" / fingerprint("x") / "rows" / f"spamranks-{side_file.file.key}"
    rows.mkdir(parents=True)
    (rows / "complete").write_text('{"spills": 1, "addresses": false}')
    assert not steps.Join(tmp_path, (side_file,), "x").has_rows(side_file)
