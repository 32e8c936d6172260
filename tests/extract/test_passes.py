"""The compiled passes give what the Python ones do."""

import struct
import subprocess
import sys
from importlib.util import find_spec
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser
from warcio import ArchiveIterator

from indexer.extract import passes
from indexer.extract.html.content import html_content
from indexer.extract.html.layout import REGION
from indexer.extract.html.metadata import read_metadata
from indexer.extract.html.trimming import trim, with_few_names
from indexer.extract.html.walk import walk
from indexer.extract.limits import MAX_ATTRIBUTES, MAX_DEPTH, MAX_NAMES, MAX_TAGS, TooDeepError
from indexer.extract.main_content.choice import main_blocks
from indexer.extract.main_content.model import shipped_model
from tests.conftest import REPOSITORY

# A module that was built and does not load is no reason to skip.
pytestmark = pytest.mark.skipif(
    not find_spec("indexer.extract.native._native"), reason="the install had no compiler"
)


def assert_same(markup, slack=0):
    assert passes.COMPILED
    trimmed = trim(markup)
    assert passes.trim(markup) == trimmed
    whole, slimmed = LexborHTMLParser(trimmed.markup), LexborHTMLParser(passes.slim(trimmed.markup))
    metadata = read_metadata(whole, trimmed.statements)
    assert read_metadata(slimmed, trimmed.statements) == metadata
    assert bool(slimmed.body) == bool(whole.body)
    for is_shown in (lambda hidden: False, lambda hidden: True) if whole.body else ():
        layout, asked = walked(walk, whole.body, is_shown)
        assert walked(passes.walk, whole.body, is_shown) == (layout, asked)
        # Where a stray tag stood between two words, the space may now count as a link's too.
        # And a link that is left open may be copied less often.
        found = passes.walk(slimmed.body, is_shown)
        assert found._replace(counts=layout.counts) == layout
        assert all(abs(a - b) <= slack for a, b in zip(found.counts, layout.counts, strict=True))
        assert_nested(layout)
        page = layout, metadata.title, metadata.description, shipped_model()
        assert passes.main_blocks(*page) == main_blocks(*page)


def walked(walk, body, is_shown):
    asked = []
    return walk(body, lambda hidden: asked.append(hidden) or is_shown(hidden)), asked


def assert_nested(layout):
    """The compiled module relies on this, and checks no index."""
    rows = [layout.regions[at : at + REGION] for at in range(0, len(layout.regions), REGION)]
    assert len(rows) == len(layout.marks)
    for number, (start, end, parent, _) in enumerate(rows[1:], 1):
        outer = rows[parent] if parent else (0, len(layout.blocks))
        assert parent < number and outer[0] <= start < end <= outer[1]
    assert all(rows[owner][0] <= at < rows[owner][1] for at, owner in enumerate(layout.owners))


TAGS = (
    "a b body br button div h1 h2 iframe img li nav noscript p pre script SCRIPT svg td time "
    "title x-y meta style textarea select table input math font plaintext template dd main "
    "sup sub del code span ol tr th caption blockquote label path"
)
ATTRIBUTES = [
    *("", " href", " hidden", " hidden=until-found", " role=dialog", " a='>' b = \"<\"", " ="),
    *(" class='has-sidebar mainNAV'", " class='Tag-ads no_x\tADBox'", " id=é-menu2", " x=/"),
    *(" style='a:b;DISPLAY :\nnone'", " style=xdisplay:none", " xlink:href=a", " class"),
    *(" name=description content='A b'", " class=a class=nav", " class=n&#97;v", " type=hidden"),
    *(" id=navAd class='post x'", " class=a&amp;nav id=footer role=main"),
    *(" colspan=2", " rowspan=3 start=5", " class=price-was", " class=material-icons", " id=S:1"),
    *(" style='x:LINE-through'", " id=B:1", " shadowrootmode", " type=math/tex", " class=math"),
    *(" role=presentation", " value=3", " reversed", " class=consent"),
    *("\vhidden", " id=a\vhidden", " CLASS='x menu'/", ' title="%s" class="nav"' % ("long " * 20)),
    " a" * 300,
]
PIECES = st.one_of(
    st.builds(
        str.format,
        st.sampled_from(["<{}{}>", "<{}{}>", "</{}{}>", "<{}{}/>", "<{}{}"]),
        st.sampled_from(TAGS.split()),
        st.sampled_from(ATTRIBUTES),
    ).map(str.encode),
    st.sampled_from(b"<!-- --> --!> <!--> <! <? </ < > ' \" &nbsp; &shy; &#13; \xc3 \xa9".split()),
    st.sampled_from(
        [b"<![CDATA[", b"]]>", b"<!--!>", b"</script>", b"</style>", b"Some words. " * 5]
    ),
    st.text(" \n\t\x0b\x1c\x85\xa0\xad\u3000\ue000\0\1a1.A\\。語😀", max_size=8).map(str.encode),
    st.binary(max_size=4),
    st.sampled_from([b"<!DOCTYPE a>", b"<svg><title>", b"<math><style>", b"<style>a</style>"]),
    st.sampled_from([b"</scriptx>", b"<script>a<b</script>", b"<meta a> ", b" " * 70]),
    st.sampled_from(
        b"<table><tr><td>a<td>b <tr><th>c <td> </table> <br><br> <!--$--> $19 2".split()
    ),
)


@settings(derandomize=True, deadline=None, max_examples=600, database=None)
@given(st.lists(PIECES, min_size=5, max_size=40))
def test_both_paths_agree_on_any_markup(pieces):
    assert_same(b"".join(pieces), slack=len(pieces))


@pytest.fixture
def real_pages(shared_data):
    with (shared_data / "extraction" / "pages.warc.gz").open("rb") as stream:
        return [record.content_stream().read() for record in ArchiveIterator(stream)]


@pytest.mark.slow
def test_both_paths_agree_on_real_pages(real_pages):
    for markup in real_pages:
        assert_same(markup, slack=1)


@pytest.mark.slow
def test_real_pages_read_the_same_with_few_names(real_pages):
    for markup in real_pages[::4]:
        # The facts are gathered before any name is left out.
        few, every = html_content(with_few_names(passes.trim(markup).markup)), html_content(markup)
        assert few._replace(facts=every.facts) == every


def test_both_paths_have_the_same_limits():
    for markup in (
        b"<p>" * (MAX_TAGS + 9),
        b"<html a>" * 20,
        *(b"".join(b"<p a%d>" % n for n in range(MAX_NAMES - spare)) for spare in (0, 1)),
        b"<p a b c d e>" * (MAX_ATTRIBUTES // 4),
    ):
        assert passes.trim(markup) == trim(markup)
    assert_same(b"<div>" * (MAX_DEPTH - 1) + b"Text")
    for either in (passes.walk, walk):
        with pytest.raises(TooDeepError):
            either(LexborHTMLParser("<div>" * MAX_DEPTH).body, bool)


def with_hash_of(word, start, seed=0xCBF29CE484222325):
    """A longer name that `key_within` would take for the word, if that were its seed."""

    def before_last_step(text):
        key, factor = (len(text) + 1) * seed, 0x9E3779B97F4A7C15
        for low, high in struct.iter_unpack("<QQ", text + bytes(-len(text) % 16)):
            key = (key ^ low) * factor % 2**64
            last = key ^ key >> 32 ^ high
            key = last * factor % 2**64
            key ^= key >> 32
        return last

    def name(number):
        head = start + b"0" * (-len(start) % 16) + b"%08d" % number
        return head + struct.pack("<Q", before_last_step(head + bytes(8)) ^ before_last_step(word))

    # With no capital, and no byte that ends a name.
    return next(one for one in map(name, count()) if min(one[-8:]) > ord("Z"))


def test_a_page_cannot_pass_a_long_name_off_as_a_short_one():
    marked = b'<p id="%b">a' % with_hash_of(b"q", b"sidebar footer ")
    assert passes.slim(marked + b"<p id=q>b").endswith(b">a<p>b")
    # Scripts are left out, except in a drawing.
    tag = b"<%b>" % with_hash_of(b"svg", b"x")
    assert passes.slim(tag + b"<script>a</script><p>b") == tag + b"<p>b"


def test_documents_are_the_same_without_the_compiled_module(fasttext_model):
    def documents(prelude):
        script = (
            f"import sys; {prelude}; import indexer; from indexer.extract.passes import COMPILED;"
            "print(COMPILED, *indexer.read_documents(sys.argv[1], language_model=sys.argv[2]))"
        )
        command = [sys.executable, "-c", script, REPOSITORY / "examples", fasttext_model]
        return subprocess.check_output(command, text=True).split(" ", 1)

    compiled, plain = (
        documents("pass"),
        documents("sys.modules['indexer.extract.native._native'] = None"),
    )
    assert (compiled[0], plain[0]) == ("True", "False")
    assert compiled[1] == plain[1]
    assert "body_lang" in plain[1]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text() | st.text(" \t\n\r\f\v\0aß"))
def test_both_paths_leave_out_the_same_spaces(text):
    assert passes.without_spaces(text) == text.encode().translate(None, b" \t\n\r")
