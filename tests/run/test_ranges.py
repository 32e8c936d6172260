import tempfile
from itertools import accumulate, pairwise
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.document.shard import Part
from indexer.run.planning.batches import batch_numbers
from indexer.sources.kafka.ranges import SHARD_MESSAGES, Hints, divide
from indexer.sources.kafka.topics import TopicShard, offsets_in_name

NO_HINTS = Hints()
STEPS = st.integers(0, 3 * SHARD_MESSAGES)


def partition(first, end):
    return TopicShard("kafka://host:9092/a.topic/0?group=g", 0, "id", part=Part(0, first, end))


def shards_of(first, end, folder, hints=NO_HINTS):
    return divide([partition(first, end)], [hints], Path(folder))[0]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(STEPS, STEPS), min_size=1, max_size=5))
def test_shards_cover_a_growing_partition_once_and_never_change(steps):
    removed, written = (list(accumulate(side)) for side in zip(*steps, strict=True))
    earlier = []
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as other:
        for first, end in zip(map(min, removed, written), written, strict=True):
            shards = shards_of(first, end, folder)
            bounds = [0, *(shard.offsets.stop for shard in shards)]
            assert [shard.offsets for shard in shards] == [range(*b) for b in pairwise(bounds)]
            assert bounds[-1] == end
            assert all(len(s.offsets) <= SHARD_MESSAGES for s in shards if s.offsets.stop > first)
            assert shards[: len(earlier)] == earlier
            assert batch_numbers(shards, None, 3)[: len(earlier)] == batch_numbers(earlier, None, 3)
            earlier = shards
        # After the loss of the run folder, from the names of an export's files.
        whole = partition(first, end)
        stored = [
            offsets_in_name(shard.name, whole)
            for shard in shards
            if len(shard.offsets) <= SHARD_MESSAGES and shard.offsets.stop > first
        ]
        assert set(stored) <= {s.offsets for s in shards_of(first, end, other, Hints((), stored))}


def test_a_call_that_saw_less_of_the_topic_takes_the_bounds_of_another(tmp_path):
    assert shards_of(0, 2500, tmp_path) == shards_of(0, 2100, tmp_path)


def test_what_retention_has_removed_is_one_shard(tmp_path):
    shards = shards_of(10**12, 10**12 + 5, tmp_path)
    assert [len(shard.offsets) for shard in shards] == [10**12, 5]
