from threading import Event

import pytest

from indexer.common import backoff
from indexer.common.backoff import Backoff


def test_pauses_grow_up_to_the_longest_and_start_again_after_a_success():
    pauses = Backoff(retries=-1, first_pause=1, longest_pause=4)
    assert all(most / 2 <= pauses.next_pause() <= most for most in (1, 2, 4, 4, 4))
    pauses.reset()
    assert pauses.next_pause() <= 1


def test_the_pauses_end_with_the_patience(monkeypatch):
    now, pauses = 1000, Backoff(10, pause=4)
    monkeypatch.setattr(backoff.time, "monotonic", lambda: now)
    while (pause := pauses.next_pause()) is not None:
        now += pause
    assert (now, pauses.failures) == (1010, 4)


def test_a_pause_that_a_server_asks_for_is_kept_unless_it_outlasts_the_patience():
    assert Backoff(10).next_pause(at_least=5) >= 5
    assert Backoff(10).next_pause(at_least=11) is None


@pytest.mark.parametrize(
    ("may_pass", "is_abandoned", "tries"), [(True, False, 3), (False, False, 1), (True, True, 1)]
)
def test_only_a_fault_that_may_pass_is_tried_again(may_pass, is_abandoned, tries):
    faults, abandoned = [], Event()
    if is_abandoned:
        abandoned.set()

    def request():
        faults.append(ConnectionError())
        raise faults[-1]

    with pytest.raises(ConnectionError) as last:
        Backoff(retries=2, pause=0).retry(request, OSError, lambda _: may_pass, abandoned)
    assert (len(faults), last.value) == (tries, faults[-1])
