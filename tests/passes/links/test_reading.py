import pytest

from indexer.passes.links.link_files import read_chunks
from tests.archives import record, response
from tests.passes.links.crawls import analysed, collect, page, redirect, wat, wat_link

HOME, TARGET = "http://example.org/a/home", "http://example.org/b/target"


@pytest.mark.parametrize(
    ("markup", "anchor", "counts"),
    [
        ('<a href="../b/target#part">  two\n words </a>', "two words", True),
        ('<a href=" HTTP://EXAMPLE.org:80/b/./%74arget\n">Case</a>', "Case", True),
        ('<base href="/b/"><base href="/c/"><a href=target>based</a>', "based", True),
        ('<base href="/b/target"><a href="#top">top</a>', "top", True),
        ('<base href="http://["><a href=/b/target>bad base</a>', "bad base", True),
        ('<a href=/b/target><img src=x alt="A logo"></a>', "A logo", True),
        ("<a href=/b/target><img alt=icon>Words</a>", "Words", True),
        (
            "<a href=/b/target><b>W</b>ord<div>and</div>more<script>x</script>",
            "Word and more",
            True,
        ),
        ("<map><area href=/b/target alt=North></map>", "North", True),
        ('<a href=/b/target>"quoted", "twice"</a>', '"quoted", "twice"', True),
        ('<a href=/b/target>"whole"</a>', '"whole"', True),
        ("<a href=/b/target>http://example.org/</a>", "http://example.org/", True),
        ("<a href=/b/target>0.5</a>", "0.5", True),
        (f"<a href=/b/target>{'word ' * 999}</a>", ("word " * 80).strip(), True),
        ("<a href=/b/target></a>", None, True),
        (f"<base href=/b/x?{'q' * 99_999}><a href=target>long base</a>", "long base", True),
        ("".join(f"<t{n}>" for n in range(1500)) + "<a x href=/b/target>names</a>", "names", True),
        ('<a href=/b/target rel="noopener NoFollow">paid</a>', "paid", False),
        ("<a href=/b/target rel=nofollow>x</a><a href=/b/target>x</a>", "x", True),
        ("<a href=/b/target rel=nofollowing>x</a>", "x", True),
        ('<meta name=ROBOTS content="index,NOFOLLOW"><a href=/b/target>x</a>', "x", False),
        ("<meta name=robots content=none><a href=/b/target>x</a>", "x", False),
        ("<meta name=description content=nofollow><a href=/b/target>x</a>", "x", True),
        ("<a href=/b%2Ftarget>x</a><a href=/b/target?q>x</a><a href=/b/Target>x</a>", None, False),
        ("<a href=#>self</a><a href>self</a><a href=mailto:a@example.org>x</a>", None, False),
        ("<link href=/b/target><img src=/b/target><!-- <a href=/b/target>x</a> -->", None, False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_link_in_html(tmp_path, markup, anchor, counts):
    figures, ranks, anchors = analysed(tmp_path, [page(HOME, markup), page(TARGET)])
    assert anchors == ({TARGET: [anchor]} if anchor else {})
    assert (figures.links, ranks[TARGET] > ranks[HOME]) == (counts, counts)


@pytest.mark.parametrize(
    ("recorded", "written"),
    [
        ("http://Example.org:80", "http://example.org/"),
        ("http://example.org/a b", "/a%20b"),
        ("http://example.org/caf%c3%a9%7E", "/café~"),
        ("http://bücher.example/", "//xn--bcher-kva.example"),
        ('http://example.org/"a",b;c#part', "/%22a%22,b;c"),
    ],
)
def test_a_page_is_named_as_its_record_has_it(tmp_path, recorded, written):
    _, ranks, anchors = analysed(tmp_path, [page(HOME, f"<a href={written}>x</a>"), page(recorded)])
    assert anchors == {recorded: ["x"]}
    assert ranks[recorded] > 1


def test_an_address_that_no_side_file_can_hold_is_named_by_its_id(tmp_path):
    crawl = [page(HOME, "<a href=/ab>x</a>"), page("http://example.org/a\tb", WARC_TREC_ID="odd")]
    _, ranks, anchors = analysed(tmp_path, crawl)
    assert (set(ranks), anchors) == ({HOME, "odd"}, {"odd": ["x"]})


def test_a_page_whose_address_browsers_refuse_keeps_its_absolute_links(tmp_path):
    crawl = [page("http://example.org:99999/", f"<a href={TARGET}>x</a>"), page(TARGET)]
    assert analysed(tmp_path, crawl)[0].links == 1


def test_anchors_are_read_in_the_charset_of_their_page(tmp_path):
    body = response("<a href=/b/target>Привет</a>".encode("cp1251"), "text/html; charset=cp1251")
    assert analysed(tmp_path, [record(body, url=HOME), page(TARGET)])[2] == {TARGET: ["Привет"]}


def test_a_location_in_utf_8_is_followed(tmp_path):
    voila = "http://example.org/voil%C3%A0"
    crawl = [page(HOME, "<a href=/b/target>x</a>"), redirect(TARGET, "../voilà"), page(voila)]
    assert analysed(tmp_path, crawl)[2] == {voila: ["x"]}


def test_links_in_wat_records(tmp_path):
    links = [
        wat_link("target?a&amp;b", text="Q&amp;A \ud83d"),
        {"path": "IMG@/src", "url": "/other", "alt": "A logo"},
        wat_link("/moved"),
        wat_link("/other", text="paid", rel="nofollow"),
    ]
    other, target = "http://example.org/other", f"{TARGET}?a&b"
    shy = {"Metas": [{"name": "robots", "content": "nofollow"}, {"charset": "utf-8"}]}
    figures, ranks, anchors = analysed(
        tmp_path,
        [wat(HOME, links, head={"Base": "/b/"}), wat(target), wat(other, links[2:3], head=shy)],
        [wat("http://example.org/moved", status="302", headers={"location": ["/x", target]})],
    )
    assert anchors == {target: ["A logo", "Q&A ?"], other: ["paid"]}
    assert (figures.links, figures.redirects) == (1, 1)
    assert ranks[target] > ranks[other] == ranks[HOME]


def test_every_record_is_accounted_for(tmp_path):
    broken = {"kind": "metadata", "Content_Type": "application/json"}
    records = [
        *(page(HOME), wat(HOME), wat(HOME, headers={"Content-Type": "application/pdf"})),
        *(redirect(HOME, "/x"), record(response(b"", status="304 Not Modified"))),
        *(wat(HOME, kind="request"), wat(HOME, kind="revisit"), wat(HOME, status="404")),
        wat(HOME, headers={"Content-Type": "image/png"}),
        *(record(b'{"Envelope": {"cut', **broken), record(b'{"Envelope": []}', **broken)),
        wat(HOME, ["no object"]),
        page(HOME, "<div>" * 100_000),
    ]
    (tally,) = collect(tmp_path, [records])
    assert (tally.records, tally.indexed, len(tally.failures)) == (13, 3, 1)
    assert tally.skipped == {"redirect": 2, "damaged": 2} | dict.fromkeys(
        ("not_a_response", "revisit", "http_status", "media_type", "too_deep"), 1
    )
    assert sum(len(chunk.pages) for chunk in read_chunks(tally.file)) == 3


def test_common_crawls_own_wat_record_is_understood(tmp_path, shared_data):
    stored = (shared_data / "archives/commoncrawl/whirlwind.warc.wat.gz").read_bytes()
    (tally,) = collect(tmp_path, [[stored]])
    # It describes a request.
    assert (tally.skipped, tally.damage) == ({"not_a_response": 2}, [])
