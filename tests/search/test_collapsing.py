"""Collapsing in batches gives what a look at the whole ranking gives."""

import random
from itertools import islice

import pytest

from indexer.search.ranking import collapsing
from indexer.search.ranking.collapsing import FIRST_BATCH, Collapsing
from indexer.search.ranking.fusion import Candidates
from indexer.search.ranking.order import Order, Ranked, by_score
from indexer.search.request import RELEVANCE, SORTS

STARTS = ("http://", "https://", "https://www.")


def ranked(number, score, url, content, time=None):
    return Ranked(score, url, f"{number:06}", "index", "en", content, None, None, time)


def archive(chance, ties):
    addresses, contents = chance.choice([3, 40, 400]), chance.choice([3, 40, 4000])
    return [
        ranked(
            number,
            chance.randrange(3) if ties else chance.random(),
            f"{chance.choice(STARTS)}a.org/{chance.randrange(addresses)}" if number % 20 else "",
            str(chance.randrange(contents)) if number % 30 else None,
            chance.randrange(-5, 5) if number % 10 != 7 else None,
        )
        for number in range(chance.choice([10, 32, 600]))
    ]


class Server:
    def __init__(self, pages, order, collapses):
        self.order, self.pages, self.collapses = order, order.of(pages), collapses
        self.requests = 0

    def further(self, size, among):
        self.requests += 1
        found = {}
        for one in self.pages:
            if (
                (not among.only_urls or one.url in among.only_urls)
                and one.url not in among.without_urls
                and one.copy_key not in among.without_copy_keys
                and one not in among.without_pages
            ):
                found.setdefault((self.collapses and one.url) or one.page, one)
        return list(found.values())[:size]

    def hits(self, depth=None):
        return list(
            islice(Collapsing(self.further, self.order).hits(self.pages[:FIRST_BATCH]), depth)
        )


def best_captures(pages, order):
    return {one.address: one for one in sorted(pages, key=order.among_captures, reverse=True)}


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("ties", [False, True])
def test_each_content_of_the_best_captures_is_shown_once_and_in_order(sort, ties):
    order = Order(sort)
    for seed in range(40):
        pages = archive(random.Random(seed), ties)
        best, server = best_captures(pages, order), Server(pages, order, collapses=seed % 2)
        firsts = {one.copy_key or one.page: one for one in reversed(order.of(best.values()))}
        hits = server.hits()
        assert all(best[one.address] == one for one in hits)
        assert len(hits) == len(firsts)
        assert {one.copy_key or one.page for one in hits} == firsts.keys()
        assert list(map(order.merit, hits)) == sorted(map(order.merit, firsts.values()))
        assert server.hits(7) == hits[:7]
        if not ties:
            assert hits == order.of(firsts.values())
            fused = Candidates(by_score(pages)).ranked(order, collapse=True)
            assert {one.page for one in fused} == {one.page for one in hits}


def test_one_capture_for_each_address_takes_no_further_request():
    pages = [ranked(n, -n, f"http://a.org/{n}", str(n // 2)) for n in range(1000)]
    server = Server(pages, Order(RELEVANCE), collapses=True)
    assert (len(server.hits(11)), server.requests) == (11, 0)


def test_crowded_addresses_take_few_requests():
    pages = [ranked(n, -n, f"http://a.org/{n // 200}", str(n)) for n in range(20_000)]
    server = Server(pages, Order(RELEVANCE), collapses=True)
    assert (len(server.hits(50)), server.requests) == (50, 2)


def test_not_every_address_with_a_copy_as_its_best_is_passed_over(monkeypatch):
    monkeypatch.setattr(collapsing, "_MOST_PASSED_OVER", 5)
    pages = [ranked(n, 2, f"http://a.org/{n}", "same") for n in range(8)]
    pages += [ranked(10 + n, 1, f"http://a.org/{n}", str(n)) for n in range(8)]
    hits = Server(pages, Order(RELEVANCE), collapses=True).hits()
    assert [one.content_hash for one in hits] == ["same", "6", "7"]
