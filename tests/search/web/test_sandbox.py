"""What is written for a crawled page. test_captures_in_browser.py shows what a browser does."""

import random
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from indexer.search.web.matches import Marker
from indexer.search.web.sandbox import allowed
from indexer.search.web.sandbox.rewriting import MOST_CHARACTERS, preformatted, rewritten
from indexer.search.web.sandbox.styles import MOST_PARSED, Styles
from tests.search.web.crawl import ELSEWHERE, restless_page

STRING = re.compile(r'"[^"\n]*"?')
FETCHING = re.compile(r'@import|(?:rl|set)\((?:http|")')


def written(markup, query=""):
    parts = Marker(query, "en").parts
    return rewritten(markup.encode(), "http://a.example/in/here", "/to/{}".format, parts)


def tree(markup, query=""):
    return LexborHTMLParser(written(markup, query))


def assert_harmless(page):
    for tag, attributes in re.findall(r"</?([^\s>]*)([^>]*)>?", page):
        assert tag in ("style", "!doctype") or allowed.element_for(tag) == tag, page
        assert "<" not in attributes, page
    for element in LexborHTMLParser(page).css("*"):
        for name, value in element.attributes.items():
            assert not name.startswith("on")
            if name in ("href", "src"):
                assert value.startswith(("/to/http", "#", "data:image/")), page
            elif name in allowed.PAINTS:
                assert not FETCHING.search(STRING.sub('"', value or "")), page
        assert element.tag != "style" or not FETCHING.search(STRING.sub('"', element.text())), page


def test_a_page_keeps_its_looks():
    doctype = '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">'
    style = '<style media="print"><!-- p > b { color: red } --></style>'
    body = """<body bgcolor="#ffc" text="navy"><form id="all"><table width="80%"><tr><td>
        <font face="Arial">A &lt;b&gt; &amp; c</font><img src="data:image/gif;base64,R0lG" alt="x">
        <my-card style="margin: 0">Own</my-card><svg viewBox="0 0 9 9"><circle r="4"/></svg>"""
    markup = f"<!-- Made by hand -->{doctype}<html lang=en dir=rtl>{style}{body}"
    page = tree(markup)
    assert written(markup).startswith(doctype)
    assert page.root.attributes == {"lang": "en", "dir": "rtl"}
    assert page.body.attributes == {"bgcolor": "#ffc", "text": "navy"}
    assert page.css_first("style[media=print]").text().strip() == "p > b { color: red }"
    assert page.css_first("div#all td font[face=Arial]").text() == "A <b> & c"
    assert page.css_first("img").attributes["src"] == "data:image/gif;base64,R0lG"
    assert page.css_first("my-card").attributes == {"style": "margin: 0"}
    assert page.css_first("svg").attributes == {"viewBox": "0 0 9 9"}


def test_a_page_without_a_doctype_gets_none():
    assert "doctype" not in written("<p>Old").lower()


@pytest.mark.parametrize(
    ("markup", "link"),
    [
        ('<a href="next?a=1&amp;b#end">', "/to/http://a.example/in/next?a=1&b"),
        ('<base href="//b.example/x/"><a href="y">', "/to/http://b.example/x/y"),
        ('<base href="javascript:1"><a href="y">', "/to/http://a.example/in/y"),
        ('<map><area href="/y">', "/to/http://a.example/y"),
        ('<frameset><frame src="menu.html">', "/to/http://a.example/in/menu.html"),
        ('<a href="#top">', "#top"),
        ('<a href=" JaVa\nScript:alert(1)">', None),
        ('<a href="mailto:a@a.example">', None),
        ('<a href="data:text/html,x">', None),
        ('<iframe src="/count" width="0"></iframe>', None),
    ],
)
def test_links_lead_into_the_archive_or_nowhere(markup, link):
    assert [one.attributes["href"] for one in tree(markup).css("[href]")] == [link] * bool(link)


def test_what_a_browser_without_scripts_shows_is_shown():
    page = tree("<p>A<script>B</script><noscript>C</noscript><object>D</object><input value=E>")
    assert page.body.text() == "ACD"
    assert page.css_first("input").attributes.keys() == {"value", "disabled"}


def test_matches_are_marked_in_text_alone():
    page = tree('<style>.tape {}</style><p title="tape">Tapes<textarea>tape</textarea>', "tape")
    assert [one.text() for one in page.css("mark")] == ["Tapes"]
    assert page.css_first("textarea").text() == "tape"


def test_plain_text_stays_text():
    page = LexborHTMLParser(preformatted("<b>A tape", Marker("tape", "en").parts))
    assert (page.css_first("pre").text(), page.css_first("mark").text()) == ("<b>A tape", "tape")


@pytest.mark.parametrize(
    ("css", "cleaned"),
    [
        ("a{background:#036 URL( //x/y )}", "a{background:#036 url(data:,)}"),
        (r"a{background:\75 r\6c('//x/y')}", "a{background:url(data:,)}"),
        ("a{background:image-set('//x/y' 1x)}", "a{background:url(data:,)}"),
        (r"@\69mport '//x/y' print;a{color:red}", "a{color:red}"),
        ("a{fill:url(#g);b:url('data:image/png,x')}", 'a{fill:url(#g);b:url("data:image/png,x")}'),
        ("a{content:'</style>'}", r'a{content:"\3c /style>"}'),
        ("@media (width < 9px) {a{& b{}}}", "@media (width < 9px) {a{& b{}}}"),
        ("a{b:&#117;rl(//x/y)}", r"a{b:\26 #117;rl(//x/y)}"),
        pytest.param("url(x)" + "9" * 5000, "", id="number"),
        pytest.param("url(" + "(" * 5000, "url(data:,)", id="bad address"),
        pytest.param("\\a" + "(" * 5000, "", id="brackets"),
    ],
)
def test_styles_lose_only_their_addresses(css, cleaned):
    assert Styles().sheet(css) == cleaned


def test_a_restless_page_comes_out_harmless():
    assert_harmless(written(restless_page(ELSEWHERE)))


def test_so_does_any_jumble_of_its_parts():
    pieces = re.findall(r"<[^<>]*>|[^<]+", restless_page(ELSEWHERE))
    pieces += ["<math>", "<mtext>", "<mglyph>", "<table>", "<select>", "<xmp>"]
    pieces += ["<![CDATA[", "]]>", "<!--", "-->", '"', "'", "\0"]
    chance = random.Random(1)
    for _ in range(400):
        assert_harmless(written("".join(chance.choices(pieces, k=20))))


def test_bytes_that_are_no_utf_8_do_no_harm():
    markup = b'<p\xff a\xff=1 title="\xff">A\xff<a href="\xff">&#xd800;<style>\xff\\d800 url(x)'
    page = rewritten(markup, "http://a.example/", "/to/{}".format, Marker("a", "en").parts)
    assert LexborHTMLParser(page.encode()).css_first("mark").text() == "A"


def test_the_work_for_a_page_is_bounded():
    copied = written(f'<p><b title="{"x" * 20_000}">' + "<p>x" * 1000)
    assert len(copied) < MOST_CHARACTERS + 1000
    assert "too large" in copied[-100:]
    assert "too large" in written("<div>" * 100_000)
    assert tree("<div>" * 1500 + "Deep").body.text() == "Deep"
    assert Styles().cleaned("url(x)" + " " * MOST_PARSED) == ""
