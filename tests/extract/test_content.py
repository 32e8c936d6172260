import re

import pytest

from indexer.extract.html import tree
from indexer.extract.html.metadata import MAX_TITLE
from indexer.extract.limits import MAX_ATTRIBUTES, MAX_ATTRIBUTES_A_TAG, MAX_DEPTH, MAX_TAGS


def test_the_head_gives_title_description_and_keywords(page):
    document = page(
        """<title> Fish &amp;\n chips </title><meta property=og:description content=Other>
        <META NAME=Description CONTENT=" How to  fry "><meta name=keywords content="a, b c;a,">"""
    )
    assert (document.title, document.description) == ("Fish & chips", "How to fry")
    assert document.keywords == ["a", "b c"]


def test_open_graph_stands_in_for_what_is_missing(page):
    document = page("<meta property=og:title content=T><meta property=og:description content=D>")
    assert (document.title, document.description) == ("T", "D")


def test_overlong_fields_are_cut_at_a_word(run_extract):
    words = "seventeen " * 500
    (document, unspaced), _ = run_extract(
        f"<title>x {words}</title><meta name=description content='x {words}'>"
        f"<meta name=keywords content='x {words}'>",
        f"<title>{'語' * 5000}</title>",
    )
    cut = "x" + " seventeen" * 99
    assert (document.title, document.description, document.keywords) == (cut, cut, [cut])
    assert unspaced.title == "語" * MAX_TITLE


def test_headings_are_the_visible_h1_to_h3(page):
    html = "<h1>One<br><i>more</i></h1><h4>Four</h4><h3>Three</h3><h2 hidden>No</h2><h2> </h2>"
    assert page(html).headings == ["One more", "Three"]


def test_a_drawings_title_is_not_the_pages(page):
    assert page("<svg><title>Icon</title></svg><p>Text").title == ""
    assert page("<svg><g><title>Icon</title></g></svg><title>Page</title>").title == "Page"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>one<p>two</p>three</div><ul><li>four<li>five", "one|two|three|four|five"),
        ("<table><tr><th>one<td>two<tr><td>three", "one\ttwo\nthree\t"),
        ("one<hr>two<br> three", "one|two\nthree"),
        ("<p><b>W</b>ord <i>and</i> <a href=/>link</a>, hy&shy;phen", "Word and link, hyphen"),
        ("<pre>if a:\n    <b>go</b>()</pre><p>one\n  two", "if a:\n    go()|one two"),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp></ruby>字", "漢字"),
    ],
)
def test_words_are_parted_between_blocks_and_only_there(page, html, text):
    assert page(html).full_body == text.replace("|", "\n\n")


@pytest.mark.parametrize(
    "unseen",
    [
        "<script>no()</script>",
        "<script>$('<script/>'); $('<iframe/>'); no()</script>",
        "<style>p { color: red }</style>",
        "<template><p>No</p></template>",
        "<!-- No -->",
        "<div hidden><p hidden>No</p>No</div>",
        "<div style='color: red; DISPLAY : none'>No</div>",
        "<span style=visibility:hidden>No</span>",
        "<noscript>Please turn scripts on.</noscript>",
        "<iframe>No frames</iframe>",
    ],
)
def test_what_a_browser_hides_is_not_text(page, unseen):
    assert page(f"<p>One</p>{unseen}<p>Two</p>").full_body == "One\n\nTwo"


def test_what_is_hidden_only_at_first_is_text(page):
    html = "<body style=display:none><p>One<p hidden=until-found>Two"
    assert page(html).full_body == "One\n\nTwo"


def test_a_page_that_is_all_noscript_keeps_its_text(page):
    post = "A long answer in a forum that scripts would draw." * 10
    assert page(f"<div id=app></div><noscript><p>{post}</p></noscript>").body == post


@pytest.mark.parametrize(
    "tag", ["<iframe/>", "<title/>", '<IFRAME src="/a" />', "<script src='a.js'/>", "<textarea/>"]
)
def test_a_self_closed_element_does_not_swallow_the_page(page, tag):
    assert page(f"{tag}<p>One</p><script>no()</script><p>Two").full_body == "One\n\nTwo"


def test_framesets_and_title_only_pages_are_indexed(page):
    frames = "<title>Site</title><frameset><frame src=a.html>{}</frameset>"
    assert page(frames.format("")).title == page("<title>Site</title>").title == "Site"
    assert page(frames.format("<noframes><body><p>Our <b>shop</b></noframes>")).body == "Our shop"


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * (MAX_DEPTH + 1),
        "<div>" * 300_000,
        "<ul><li>" * 100_000,
        "<span><div></span>" * 100_000,
        "<table>" + "<div>" * 300_000,
        "<template>" + "<div>" * 300_000,
        "<svg><title>" + "<div>" * 20_000,
        "<svg><style>" + "<div>" * 20_000,
        "<div>" * (MAX_DEPTH - 10) + "</p>" * 1_000_000,
        "<p>" + "<b><i><u><s><em><tt><big><font>" * 3 + "<p>Text" * 100_000,
    ],
    ids=[
        "just",
        "far",
        "lists",
        "misnested",
        "in a table",
        "in a template",
        "in a drawing's title",
        "in a drawing's style",
        "deep for long",
        "copied formatting",
    ],
)
def test_a_page_nested_too_deep_is_skipped(run_extract, html):
    documents, tally = run_extract(f"{html}Text", "<p>Next")
    assert ([document.body for document in documents], tally.skipped) == (["Next"], {"too_deep": 1})


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * (MAX_DEPTH - 10),
        "<div><p>Row<br><img></div>" * 10_000,
        "<table>" + "<tr><td><font>Cell" * 10_000,
        "<p><font color=red>Text" * 20_000,
        "<script>" + "write('<div>');" * 20_000 + "</script>",
    ],
    ids=["within the limit", "long", "unclosed cells", "unclosed fonts", "tags in a script"],
)
def test_long_and_sloppy_pages_are_not_too_deep(page, html):
    assert page(f"{html}Last").full_body.endswith("Last")


@pytest.mark.parametrize(
    ("start", "text"),
    [
        ("a<br>" * MAX_TAGS, "a\n" * MAX_TAGS),
        ("<br a b c d e f g h i j>" * (MAX_ATTRIBUTES // 10), ""),
    ],
    ids=["tags", "attributes"],
)
def test_a_page_is_cut_at_a_limit_and_that_is_reported(run_extract, start, text):
    (document,), tally = run_extract(f"{start}last<br>lost")
    assert document.full_body == f"{text}last"
    assert ["only the text up to there" in each.reason for each in tally.damage] == [True]


@pytest.mark.parametrize("level", ["<div><!</div>", "<div></span>", "<div><i></i>"])
def test_end_tags_that_close_nothing_do_not_hide_the_depth(run_extract, level):
    assert run_extract(level * 30_000)[1].skipped == {"too_deep": 1}


@pytest.mark.parametrize("value", ["", "=1", '=">"', "='<p>'"])
def test_a_tags_surplus_attributes_are_dropped_and_its_text_stays(page, value):
    def paragraph(attributes):
        return "<p " + " ".join(f"a{n}{value}" for n in range(attributes)) + " hidden>Two</p>"

    assert page(f"One{paragraph(MAX_ATTRIBUTES_A_TAG - 1)}").full_body == "One"
    assert page(f"One{paragraph(100_000)}").full_body == "One\n\nTwo"


@pytest.mark.parametrize(
    "opening",
    [
        "".join(f"<font color={shade}>" for shade in range(1900)),
        f"<font face='{'x' * 2**20}'>",
        f"<a href='{'x' * 2**20}'>",
        "".join(f"<body a{n}>" for n in range(100_000)),
    ],
    ids=["many fonts", "a long font", "a long link", "many bodies"],
)
def test_markup_that_the_parser_would_multiply_costs_no_text(page, opening):
    html = f"<p>{opening}{'<p>Text' * 2000}<b style='display: none'>No</b>"
    assert page(html).full_body == "\n\n".join(["Text"] * 2000)


def test_a_script_that_looks_like_formatting_swallows_no_text(page):
    fonts = "".join(f"<font color={shade}>" for shade in range(1900))
    assert page(f"{fonts}<script>for (; a <i ;) go()</script>Text").full_body == "Text"


@pytest.mark.parametrize(
    "junk",
    ["<t{0}></t{0}>", "<br a{0} b{0}=1>", "<font a{0}></font>", "</t{0}>", "<!doctype d{0}>"],
)
@pytest.mark.parametrize("around", ["{}", "<svg><title>{}</title></svg>"])
def test_the_parser_meets_few_names_and_no_text_is_lost(page, monkeypatch, junk, around):
    parsed, parser = [], tree.LexborHTMLParser
    monkeypatch.setattr(
        tree, "LexborHTMLParser", lambda markup, **more: parsed.append(markup) or parser(markup)
    )
    document = page(
        around.format("".join(map(junk.format, range(5000))))
        + "<title>a<b c</title><meta lang=en name=description content='One two'>"
        "<script>a<b</script><own-tag own hidden><other>No</other>No</own-tag>"
        "<nav own=1><a href=/>Menu</a></nav><h1 own>Head</h1><p>Last <own-tag>words"
    )
    assert (document.title, document.description) == ("a<b c", "One two")
    assert (document.full_body, document.headings) == ("Menu\n\nHead\n\nLast words", ["Head"])
    assert len(set(re.findall(rb"[\w-]+", b" ".join(parsed)))) < 1000


def test_a_title_may_follow_on_many_in_drawings(page):
    drawing = f"<svg>{'<g><title>Icon</title>' * 50}</svg>"
    assert page(f"<div>{drawing * 3}<title> </title><title>Own</title>").title == "Own"
