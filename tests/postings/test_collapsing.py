import random
from collections import Counter

import pytest

from indexer.common.trec import Topic
from indexer.postings.building import inverting, merging
from indexer.postings.querying.searching import Searcher
from indexer.search.request import SearchRequest
from tests.postings.indexes import build, document


@pytest.mark.parametrize("seed", range(4))
def test_each_group_is_shown_once_as_its_best_page(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(inverting, "CAPACITY", 400)
    monkeypatch.setattr(merging, "FAN_IN", 2)
    rng, groups = random.Random(seed), {}

    def shard(names):
        for name in map(str, rng.sample(range(150), 40)):
            groups[name] = rng.choice(names)
            body = rng.choice(["owl ", "owl ", "hen "]) * rng.randint(1, 4)
            yield document(name, body, duplicate_group=groups[name])

    shards = [list(shard(names)) for names in ("aab", [""], "aaaaaaaabcdefg", ["", "b"])]
    with build(tmp_path, *shards) as index:
        searcher = Searcher(index)
        every = searcher.search(SearchRequest("owl", size=1000, collapse=False)).hits
        keys = {hit.id: groups[hit.id] or hit.id for hit in every}
        sizes = Counter(keys.values())
        expected = [(name, sizes.pop(key) - 1) for name, key in keys.items() if key in sizes]

        last = -(-len(expected) // 3)
        pages = [searcher.search(SearchRequest("owl", size=3, page=n + 1)) for n in range(last)]
        assert [(hit.id, hit.copies) for one in pages for hit in one.hits] == expected
        assert [one.has_next for one in pages] == [*[True] * (last - 1), False]
        assert {one.total for one in pages} == {len(every)}
        ((_, ranking),) = searcher.rank_topics([Topic("1", "owl")], SearchRequest())
        assert len(ranking) == len(every) > len(expected)


def test_an_index_without_groups_shows_equal_pages_too(tmp_path):
    with build(tmp_path, [document(name, "owl", content_hash="same") for name in "ab"]) as index:
        assert [hit.copies for hit in Searcher(index).search(SearchRequest("owl")).hits] == [0, 0]
