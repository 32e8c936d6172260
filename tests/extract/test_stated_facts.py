"""A page's date, authors, canonical address and rules for robots."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.extract.facts.published import first_date
from tests.archives import documents_in, record, response

URL, CAPTURED = "http://example.org/news/mill", "2024-05-06T07:08:09Z"
DAY, MIDNIGHT = "2020-02-03", "2020-02-03T00:00:00Z"
TIME, OTHER_TIME = f"<time datetime={DAY}>Monday</time>", "<time datetime=2021-01-01>Then</time>"
HEADLINE = "<title>The mill</title><h1>The mill</h1>"


def linked(*nodes):
    return "".join(f'<script type="application/ld+json">{json.dumps(n)}</script>' for n in nodes)


def article(**properties):
    return {"@type": "NewsArticle"} | properties


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


@pytest.fixture
def stating(page):
    return lambda markup, **more: page(f"{markup}<p>Text", url=URL, warc_date=CAPTURED, **more)


@pytest.mark.parametrize(
    "markup",
    [
        linked(article(datePublished=DAY)),
        linked({"@graph": [{"@type": "WebSite"}, {"@type": ["WebPage"], "datePublished": DAY}]}),
        linked({"@type": "QAPage", "mainEntity": {"@type": "Question", "datePublished": DAY}}),
        linked(article(datePublished=DAY, comment=[{"datePublished": "2021-01-01"}])),
        linked(article(datePublished="2021-01-01", url="/a"), article(datePublished=DAY, url=URL)),
        linked(article(datePublished=DAY)) + meta("date", "2021-01-01"),
        linked(article(datePublished="0001-01-01")) + meta("date", DAY),
        '<script type="application/ld+json">//<![CDATA[\n'
        f'{{"@type": "Article", "headline": "a\nb", "datePublished": "{DAY}",}} //]]></script>',
        meta("date", "2021-01-01") + f'<meta property="article:published_time" content="{DAY}">',
        meta("DC.Date", DAY),
        f"{HEADLINE}<meta itemprop=datePublished content={DAY}>",
        f"{HEADLINE}<span itemprop=datePublished>3 February 2020</span>",
        f"{HEADLINE}<abbr class='published' title='{DAY}'>Monday</abbr>",
        f"{HEADLINE}<p>{TIME}",
        f"{HEADLINE}<p>{TIME}<p>Updated on {OTHER_TIME}",
        f"{HEADLINE}<p>{TIME}<div id=comments>{OTHER_TIME}</div>",
        f"<aside>{OTHER_TIME}</aside><article>{HEADLINE}{TIME}</article><article>{OTHER_TIME}",
    ],
)
def test_the_date_comes_from_the_most_trusted_place(stating, markup):
    assert stating(markup).published == MIDNIGHT


@pytest.mark.parametrize(
    "markup",
    [
        linked(article(dateModified=DAY, author="A B")) + meta("article:modified_time", DAY),
        linked({"@type": "Product", "review": {"datePublished": DAY}}),
        linked(*(article(datePublished=DAY, headline=each) for each in ("One", "Two"))),
        f"{HEADLINE}<p>{TIME} to {OTHER_TIME}",
        f"{HEADLINE}<time class=updated datetime={DAY}></time>",
        f"{HEADLINE}<p>The mill was closed for many years and opened again on the day of {TIME}",
        f"{HEADLINE}<article><h2>One</h2>{TIME}</article><article><h2>Two</h2>{TIME}</article>",
        f"{HEADLINE}<div itemscope itemtype=https://schema.org/Book>"
        f"<meta itemprop=datePublished content={DAY}></div>",
        f"<!-- {meta('date', DAY)} --><template>{meta('date', DAY)}</template>",
        f"<script>write('{meta('date', DAY)}')</script>",
    ],
)
def test_the_dates_of_other_things_are_not_taken(stating, markup):
    assert stating(markup).published == ""


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("2020-02-03T23:30:00.123-05:00", "2020-02-04T04:30:00Z"),
        ("2020-02-03 04:05:06 UTC", "2020-02-03T04:05:06Z"),
        ("Mon, 03 Feb 2020 14:04:53 -0400", "2020-02-03T18:04:53Z"),
        ("February 3, 2020 2:01pm", "2020-02-03T14:01:00Z"),
        ("2020-02-03 04:05:06 PM", "2020-02-03T16:05:06Z"),
        ("1580688000000", MIDNIGHT),
        *((each, MIDNIGHT) for each in ("20200203", "2020/2/3", "3.2.2020", "2020年2月3日")),
        ("Posted on Feb 3rd 2020", MIDNIGHT),
        ("02/28/2020", "2020-02-28T00:00:00Z"),
        *((each, "") for each in ("03/04/2020", "May 2020", "2020", "2020-W06", "2020-02-31")),
        *(
            (each, "")
            for each in ("1970-01-01", "2024-06-01", "{{ date }}", "3 Feb 2020 1:00 +9900")
        ),
    ],
)
def test_a_date_must_be_whole_plain_and_possible(stating, written, stored):
    assert stating(meta("date", written)).published == stored


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"0139 -+:./TZ,", "2020", "Feb", "pm", "UTC", "99", "٣", "e9"])))
def test_any_text_gives_a_possible_date_or_none(pieces):
    found = first_date(["".join(pieces)], CAPTURED)
    assert found == "" or "1990" < found < "2024-05-08"


@pytest.mark.parametrize(
    "markup",
    [
        linked(article(author=[{"name": "Ann Lee"}, "Bo Berg"])) + meta("author", "The Site"),
        linked(article(author=[{"givenName": "Ann", "familyName": "Lee"}, {"@id": "#b"}]))
        + linked({"@type": "Person", "@id": "#b", "name": "Bo Berg"}),
        meta("citation_author", "Ann Lee") + meta("citation_author", "Bo Berg"),
        meta("author", "admin") + meta("article:author", "Ann Lee &amp; Bo Berg"),
        f"{HEADLINE}<p><a rel=author href=/a>Ann Lee</a> and <a rel=author href=/b>Bo Berg</a>",
        f"{HEADLINE}<p><a href=/author/ann>Ann Lee</a>, <a href=/author/bo><b>Bo Berg</b></a>",
        f"{HEADLINE}<p><span itemprop=author><i itemprop=name>Ann Lee</i> in Oslo</span>"
        "<meta itemprop=author content='Bo Berg'>"
        "<ol class=comment-list><li><a rel=author href=/c>Cy Ode</a></ol>",
    ],
)
def test_the_authors_are_those_of_one_byline(stating, markup):
    assert stating(markup).authors == ["Ann Lee", "Bo Berg"]


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        ("By Ann Lee, Bo Berg And Cy Ode", ["Ann Lee", "Bo Berg", "Cy Ode"]),
        ("Ann Lee, Senior Editor", ["Ann Lee"]),
        ("Ann Lee, PhD; ann lee", ["Ann Lee"]),
        ("Ann Lee (ann@example.org)", ["Ann Lee"]),
        ("&lt;b&gt;Ann Lee&lt;/b&gt; | The Site", ["Ann Lee"]),
        ("Lee, Ann", ["Lee, Ann"]),
        ("Office for Roads and Public Works", ["Office for Roads and Public Works"]),
        ("作者：王明、李华", ["王明", "李华"]),
        *((each, []) for each in ("https://example.org/ann", "@ann", "{{ name }}", "12", "null")),
    ],
)
def test_a_byline_gives_names_alone(stating, byline, names):
    assert stating(meta("author", byline)).authors == names


def canonical(href):
    return f'<link rel="Canonical" href="{href}">'


@pytest.mark.parametrize(
    ("markup", "address"),
    [
        (canonical("https://example.org/a") + meta("og:url", URL), "https://example.org/a"),
        (canonical("HTTP://Example.org:80/ä/../b#top"), "http://example.org/b"),
        (canonical("old?a=1&amp;b=2&copy=3"), "http://example.org/news/old?a=1&b=2&copy=3"),
        ("<base href=//other.example/x/>" + canonical("a"), "http://other.example/x/a"),
        (canonical("www.example.org/a"), "http://www.example.org/a"),
        (canonical("/a") + canonical("http://example.org/a"), "http://example.org/a"),
        (meta("og:url", "/a"), "http://example.org/a"),
        (meta("og:url", "http://example.org/"), ""),
        (canonical("/a") + canonical("/b"), ""),
        *((canonical(each), "") for each in ("javascript:go()", "{{ url }}", "http://[", "")),
        *((canonical(each), "") for each in ("http://example.org/undefined", "//me:pw@a.org/")),
        (canonical("/" + "a" * 3000), ""),
    ],
    ids=lambda value: value[:40],
)
def test_the_canonical_address_is_absolute_or_left_out(stating, markup, address):
    assert stating(markup).canonical_url == address


@pytest.mark.parametrize(
    ("markup", "rules"),
    [
        (meta("ROBOTS", "NOINDEX,NoFollow") + meta("robots", "noindex"), ["noindex", "nofollow"]),
        (meta("robots", "index follow max-snippet: -1"), ["index", "follow", "max-snippet:-1"]),
        (meta("robots", "unavailable_after: 2020-02-03"), ["unavailable_after:2020-02-03"]),
        (meta("googlebot", "noindex"), []),
    ],
)
def test_rules_for_all_robots_are_listed_in_lower_case(stating, markup, rules):
    assert stating(markup).robots == rules


@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
def test_headers_state_facts_too(tmp_path, content_type):
    headers = [
        "X-Robots-Tag: somebot: nofollow, nosnippet",
        "X-Robots-Tag: NoArchive",
        'Link: </style.css>; rel=preload, </über>; title="a, b"; rel="canonical"',
        "Link: </next>; rel=next",
    ]
    block = response(b"Some text", "\r\n".join([content_type, *headers]))
    (document,), _ = documents_in(tmp_path / "a.warc", record(block))
    assert document.robots == ["noarchive"]
    assert document.canonical_url == "http://example.org/%C3%BCber"


KEYS = ["@type", "@graph", "@id", "@value", "author", "name", "datePublished", "url", "mainEntity"]
KEYS += ["articleBody", "comment", "step", "headline", "mainEntityOfPage"]
JSON = st.recursive(
    st.sampled_from([None, 1, True, "", "Article", "Question", DAY, "Ann \ud800Lee\0", "#a", "/a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.dictionaries(st.sampled_from(KEYS), JSON, max_size=4), max_size=2))
def test_linked_data_of_any_shape_costs_no_page(page, nodes):
    document = page(linked(*(article(**node) for node in nodes)) + "<p>Text")
    assert "Text" in document.full_body
    assert b"\\u0000" not in json.dumps(document.flat(), ensure_ascii=False).encode()


def test_a_flood_of_statements_gives_short_lists(stating):
    names = "".join(meta("author", f"Ann Lee{n}") + meta("robots", "a" * n) for n in range(2, 300))
    nested = f'<script type="application/ld+json">{"[" * 100_000}"author"</script>'
    document = stating(names + nested)
    assert (len(document.authors), len(document.robots)) == (50, 20)
