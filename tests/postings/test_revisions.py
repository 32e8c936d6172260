from itertools import permutations

import pytest

from indexer.postings.building import duplicates, inverting
from indexer.postings.storage.folder import publish_index
from indexer.postings.storage.index import Index
from tests.inline import InlinePool
from tests.postings.indexes import USUAL, build, document, ids, write_runs


def revision(name, number, year=2020):
    return document(name, f"r{number}", revision_id=number, warc_date=f"{year}-01-01T00:00:00Z")


@pytest.mark.parametrize("in_one_shard", [False, True])
def test_the_highest_revision_stays_whatever_its_date_and_place(
    tmp_path, monkeypatch, in_one_shard
):
    monkeypatch.setattr(inverting, "CAPACITY", 60)
    monkeypatch.setattr(duplicates, "KEYS_AT_ONCE", 4)
    orders = enumerate(permutations([(1, 2020), (2, 2021), (3, 2020)]))
    pages = [[revision(f"page-{n}", *one) for one in order] for n, order in orders]
    shards = [list(one) for one in zip(*pages, strict=True)]
    with build(tmp_path, *([sum(shards, [])] if in_one_shard else shards)) as index:  # noqa: RUF017
        assert len(ids(index, "r3")) == index.size == 6


def test_beside_a_sorted_run_without_revisions_the_date_decides(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(inverting, "write_revisions", lambda *_: None)
        earlier = write_runs(tmp_path / "earlier", [revision("a", 2, 2021), revision("b", 1)])
    later = write_runs(tmp_path, [revision("a", 1), revision("b", 2, 2021)])
    publish_index(tmp_path, earlier + later, USUAL, InlinePool())
    with Index(tmp_path) as index:
        assert sorted(ids(index, "r2")) == ["a", "b"]
