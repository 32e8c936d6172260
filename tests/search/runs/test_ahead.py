"""Several topics are under way at once, and their rankings come in order."""

from itertools import count, islice
from threading import Barrier, Event, current_thread

import pytest

from indexer.search.runs.ahead import map_ahead


def test_results_keep_their_order_when_the_first_ends_last():
    ended = [Event() for _ in range(4)]

    def work(number):
        assert number == 3 or ended[number + 1].wait(30)
        ended[number].set()
        return number

    assert list(map_ahead(work, range(4), 4)) == [0, 1, 2, 3]


def test_no_more_are_begun_than_it_is_allowed():
    together, things = Barrier(3, timeout=30), count()
    results = map_ahead(lambda number: number < 3 and together.wait(), things, 3)
    assert sorted(islice(results, 3)) == [0, 1, 2]
    assert next(things) == 5


def test_an_error_comes_in_its_place_and_nothing_follows_it():
    things = iter([1, 2, 0, 4, 5, 6])
    results = map_ahead(lambda number: 4 // number, things, 2)
    assert (next(results), next(results)) == (4, 2)
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert list(things) == [5, 6]


def test_one_at_a_time_needs_no_thread():
    assert list(map_ahead(lambda _: current_thread(), "ab", 1)) == [current_thread()] * 2
