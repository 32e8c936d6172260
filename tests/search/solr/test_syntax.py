import re

from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.search.solr.syntax import literal


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_a_literal_has_no_syntax_and_loses_nothing(text):
    escaped = literal(text)
    assert re.fullmatch(r"(?:[a-z0-9]|\\u[0-9a-f]{4})*", escaped)
    units = escaped.encode().decode("unicode_escape").encode("utf-16", "surrogatepass")
    assert units.decode("utf-16") == text
