import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.common.errors import SetupError
from indexer.servers.local_node.options import Remembered, format_heap, parse_heap, recall


@pytest.mark.parametrize(
    ("text", "heap_mb"),
    [("2g", 2048), ("2G", 2048), ("2GB", 2048), (" 1.5 GiB ", 1536), ("512m", 512), ("256MB", 256)],
)
def test_heap_sizes_are_read_as_people_type_them(text, heap_mb):
    assert parse_heap(text) == heap_mb


@pytest.mark.parametrize("text", ["", "2", "2048", "-1g", "g", "2x", "1,5g", "2g -Xss1m"])
def test_a_heap_that_is_no_size_is_refused(text):
    with pytest.raises(SetupError, match="such as 512m or 2g"):
        parse_heap(text)


@pytest.mark.parametrize("text", ["0g", "255m", "999999g"])
def test_a_heap_that_cannot_work_here_is_refused(text):
    with pytest.raises(SetupError, match="between 256m and this machine's memory"):
        parse_heap(text)


@settings(derandomize=True, database=None)
@given(st.integers(256, 2048))
def test_a_heap_as_shown_can_be_typed_back(heap_mb):
    assert parse_heap(format_heap(heap_mb)) == heap_mb


def test_the_first_format_opens(tmp_path):
    (tmp_path / "node.json").write_text('{"format": 1, "heap_mb": 2048, "port": 9251}')
    assert recall(tmp_path) == Remembered(heap_mb=2048, port=9251)


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1}', b'{"format": "x"}', b"\xff"])
def test_a_damaged_state_file_is_named(content, tmp_path):
    (tmp_path / "node.json").write_bytes(content)
    with pytest.raises(SetupError, match=r"node\.json is damaged"):
        recall(tmp_path)
