import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.search.web import display


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("HTTP://Bücher.example/a b", "http://xn--bcher-kva.example/a%20b"),
        ("https:example.org", "https://example.org/"),
        ("java\nscript:alert(1)", None),
        ("data:text/html,https://example.org", None),
        ("ftp://example.org/", None),
        ("//example.org/", None),
        ("http://", None),
        ("", None),
    ],
)
def test_links_are_web_addresses_as_a_browser_reads_them(address, link):
    assert display.web_link(address) == link


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("Linux في المكتبات", "rtl"),
        ("2020 (שלום)", "rtl"),
        ("שלום means peace in Hebrew", "ltr"),
        ("アラビア語の挨拶は سلام と書きます", "ltr"),
        ("", "ltr"),
    ],
)
def test_direction_follows_all_letters_and_not_the_first(text, direction):
    assert display.direction(text) == direction


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.text(max_size=20), st.lists(st.lists(st.integers(0, 25), min_size=2, max_size=2).map(sorted))
)
def test_marking_keeps_the_text_and_marks_just_the_spans(text, spans):
    marked = [(one, match) for part, match in display.marked_parts(text, spans) for one in part]
    expected = [(one, any(a <= place < b for a, b in spans)) for place, one in enumerate(text)]
    assert marked == expected
