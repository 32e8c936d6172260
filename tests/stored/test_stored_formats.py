"""What a release has stored must open in all later ones, so these values never change."""

import json
from pathlib import Path

from indexer.document.shard import Part, Shard
from indexer.postings import dumping
from indexer.postings.storage.index import Index
from tests.postings.indexes import ids
from tests.run.statuses import run_status

WHOLE = Shard("/crawl/a.warc.gz", 1000, "1700000000000000000")
PART = Shard("/crawl/b.warc.gz", 2**25, "1700000000000000000", part=Part(1, 2**23, 2**24))
NAMES = [
    ("a-520b8ec487fd85c4", "ca05ca20907209f0"),
    ("b-15ac8b7f3889b0a9-part0001", "0471b5e83af8a334"),
]


def test_a_shard_keeps_the_name_and_key_that_version_1_gave_it():
    assert [(shard.name, shard.key) for shard in (WHOLE, PART)] == NAMES


def test_a_run_folder_of_version_1_opens(tmp_path):
    counts = {"records": 3, "indexed": 1, "skipped": {"revisit": 1}, "failed": 1}
    counts |= {"replaced": 0, "damaged": 0, "matched": {}}
    failure = {"file": WHOLE.path, "offset": 7, "skip": 0, "id": "doc-1", "reason": "refused"}
    name, key = NAMES[0]
    stored = {
        "run.json": {"format_version": 1},
        "inputs/c.json": [
            [WHOLE.path, 1000, WHOLE.stamp, [], []],
            [PART.path, 2**25, PART.stamp, [], [1, 2**23, 2**24]],
        ],
        "ledger/a.jsonl": {"shard": name, "file": WHOLE.path, "key": key, "destination": "d"}
        | {"settings": "s", "counts": counts, "generation": 0},
        f"failures/{name}.jsonl": failure,
        "calls/a.json": {"target": {"es": [], "index": "web", "id_from": "record"}}
        | {"destination": "d", "settings": "s", "corpus": "c", "host": "h", "pid": 1}
        | {"options": {"uuid_prefix": "web", "partitions": None, "batches": 2, "batch_num": 1}}
        | {"started": 1.0, "updated": 2.0, "ended": True, "stage": "Reading pages"}
        | {"share_done": 1.0, "pages": 1, "pages_per_second": 1.0},
    }
    for path, content in stored.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(json.dumps(content) + "\n")
    status = run_status(tmp_path)
    assert [batch.state for batch in status.batches] == ["done", "not started"]
    assert (status.records, status.skipped, status.failures) == (3, {"revisit": 1}, [failure])


def test_a_stand_alone_index_of_version_1_opens():
    index = Index(Path(__file__).parent / "postings-format-1")
    assert ids(index, '"hard disks" OR Festplatte OR 硬盘', ranker="pagerank") == ["zh", "de", "en"]
    assert "".join(dumping.postings_of(index, ["disk"])) == "disk,1 [en,0,2,(1,4)]\n"
