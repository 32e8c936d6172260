from indexer.search.ranking.fusion import fuse


def test_a_page_of_both_rankings_passes_the_first_of_one():
    fused = fuse("ab", "cb")
    assert list(fused.items()) == [("b", 2 / 62), ("a", 1 / 61), ("c", 1 / 61)]


def test_a_page_counts_once_in_a_ranking():
    assert fuse("aab") == fuse("ab")
