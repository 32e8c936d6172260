import random

import pytest

from indexer import RunOptions, WarcdexError, export_archives
from indexer.document.shard import Part, Shard
from indexer.run.planning.batches import batch_of
from tests import mapfiles
from tests.archives import exported, html, write_crawl


def shards(files, rng=None):
    parts = [rng.randint(1, 3) if rng else 1 for _ in range(files)]
    return [
        Shard(f"/{f}", 0, "", part=Part(p, 0, 0)) for f in range(files) for p in range(parts[f])
    ]


def test_batches_are_contiguous_and_cover_everything_once_for_any_numbers():
    rng = random.Random(0)
    for _ in range(2000):
        items = shards(rng.randint(1, 60), rng)
        partitions, batches = rng.choice([None, rng.randint(1, 150)]), rng.randint(1, 20)
        parts = [batch_of(items, partitions, batches, n + 1) for n in range(batches)]
        assert [item for part in parts for item in part] == items


def test_the_remainder_is_spread_over_the_batches():
    assert [len(batch_of(shards(100), 100, 3, n)) for n in (1, 2, 3)] == [34, 33, 33]


@pytest.mark.parametrize("number", [0, 4])
def test_a_batch_that_does_not_exist_is_refused(number):
    with pytest.raises(WarcdexError, match="between 1 and `batches`"):
        batch_of(shards(1), None, 3, number)


def test_batches_share_a_destination_and_an_empty_one_is_complete(tmp_path, scheduler):
    crawl = write_crawl(tmp_path / "crawl", files=2)

    def export(**batch):
        options = RunOptions(scheduler=scheduler, **batch)
        summary = export_archives(crawl, tmp_path / "out", options=options)
        assert not summary.errors
        return summary.indexed, summary.shards_resumed

    assert [export(batches=3, batch_num=n) for n in (1, 2, 3)] == [(5, 0), (5, 0), (0, 0)]
    assert export() == (0, 2)


@pytest.mark.parametrize(
    ("prefix", "name"),
    [("corpus", "doc-3"), ("other", "doc-3"), ("corpus", "http://example.org/3")],
)
def test_side_files_join_to_a_mapfile_under_any_prefix(tmp_path, scheduler, prefix, name):
    pairs = [mapfiles.pair(n, html(n).decode()) for n in range(5)]
    (tmp_path / "data").write_bytes(mapfiles.mapfile(pairs))
    (tmp_path / "spam").write_text(f"42 {name}\n")
    options = RunOptions(scheduler=scheduler, uuid_prefix=prefix, spamranks=tmp_path / "spam")
    export_archives(tmp_path / "data", tmp_path / "out", options=options)
    assert [each.get("spam_rank") for each in exported(tmp_path / "out")] == [*[None] * 3, 42, None]
