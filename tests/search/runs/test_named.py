"""A ranking from names and scores has the pages that whole hits would give."""

import random
from collections import Counter

from indexer.search.ranking.order import Ranked, by_score
from indexer.search.runs.named import by_names


class Pages:
    """Gives equal scores in any order, as a server may."""

    def __init__(self, pages):
        self.pages, self.asked_twice = pages, False

    def names_and_scores(self, depth):
        best = sorted(self.pages, key=lambda one: -one.score)[:depth]
        return [(one.name, one.score) for one in best]

    def matching(self, depth, among):
        self.asked_twice = True
        return by_score(among.of(self.pages))[:depth]


def test_ties_and_shared_names_are_cut_off_as_whole_hits_are():
    chance, ways = random.Random(0), Counter()
    for _ in range(1000):
        scores, names = chance.choice([2, 20, 1000]), chance.choice([3, 50, 1000])
        pages = []
        for number in range(chance.randrange(100)):
            score, url = chance.randrange(scores), chance.choice(["", *"abcdef"])
            trec_id = chance.choice([None, *[f"n{chance.randrange(names)}"] * 5])
            pages.append(Ranked(score, url, f"u{number}", "index", "en", None, None, trec_id))
        chance.shuffle(pages)
        size, server, whole = chance.randint(1, 40), Pages(pages), {}
        for one in by_score(pages):
            whole.setdefault(one.name, one.score)
        ranking = by_names(server, size)
        ways[ranking is None, server.asked_twice] += 1
        if ranking is not None:
            assert sorted(ranking) == sorted(list(whole.items())[:size])
            assert [score for _, score in ranking] == list(whole.values())[:size]
    assert ways.keys() == {(False, False), (False, True), (True, False)}


def test_a_tied_page_that_is_deleted_in_between_leaves_it_to_whole_hits():
    server = Pages([Ranked(1, url, url, "index", "en", None, None, None) for url in "ab"])
    server.matching = lambda depth, among: server.pages[1:]
    assert by_names(server, 1) is None
