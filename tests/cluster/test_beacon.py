import mmap

from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.cluster.sandbox.beacon import BEACON_BYTES, Beacon, look_at
from indexer.common.bursts import BURST_BYTES, BURST_ITEMS


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([0, 1, 1, 1, BURST_BYTES // 3, BURST_BYTES]), max_size=200))
def test_each_stage_of_a_burst_shows_the_record_that_it_works_on(sizes):
    memory = mmap.mmap(-1, BEACON_BYTES)
    beacon, passed = Beacon(memory, {}), [[], [], []]

    def stage(items, seen):
        for number, size in items:
            assert look_at(memory).record == number
            seen.append((number, size))
            yield number, size

    items = stage(beacon.watch(enumerate(sizes, 1), print), passed[0])
    items = stage(beacon.in_bursts(items, lambda each: each[1]), passed[1])
    for _ in stage(beacon.in_bursts(items, lambda each: each[1]), passed[2]):
        for earlier, later in (passed[:2], passed[1:]):
            waiting = earlier[len(later) :]
            assert len(waiting) < BURST_ITEMS
            assert sum(size for _, size in waiting[:-1]) < BURST_BYTES
    assert passed[2] == list(enumerate(sizes, 1))
    assert look_at(memory).record == 0
