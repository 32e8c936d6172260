import bz2
import gzip
import lzma

import pytest

from indexer.common.errors import SetupError
from indexer.document.shard import Shard
from indexer.signals.kinds import Kind, SideFile, key_of
from indexer.signals.side_files import read_rows
from indexer.sources.compression.codecs import zstd


@pytest.fixture
def rows(tmp_path):
    def read(kind, content):
        path = tmp_path / "side.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [row[:2] for row in read_rows(SideFile(kind, Shard(str(path), 0, "")))]

    return read


SPAM = "7 a-1\n0 a-2\n"


@pytest.mark.parametrize(
    "content",
    [
        SPAM,
        "a-1 7\na-2 0",
        "a-1\t7\na-2   0\n",
        "  7  a-1 \r\n\r\n 0\ta-2\r\n",
        "a-1 7\ra-2 0\r",
        "\ufeffid,percentile\na-1,7\n,\na-2,0\n",
        '"Spam Rank";"TREC-ID";\n"7";"a-1";\n"0";"a-2";\n',
        "Spam ranks\n\nsep=,\n,docno,score\n0,a-1,7.0\n1,a-2,0.0\n",
        "# made by hand\na-1, 7\na-2, 0\n",
        "# doc spam\n7 a-1\n0 a-2\n",
        "id spam\na-1 7\nid spam\na-2 0\n",
        SPAM.encode("utf-16"),
        gzip.compress(SPAM.encode(), mtime=0),
        *(module.compress(SPAM.encode()) for module in (bz2, lzma, zstd)),
    ],
)
def test_spam_ranks_survive_editors_and_spreadsheets(rows, content):
    assert rows(Kind.SPAM, content) == [("a-1", 7), ("a-2", 0)]


@pytest.mark.parametrize(
    "content",
    [
        "a-1 -20.5\na-2 1.5E-9\n",
        "a-1;-20,5\na-2;1,5e-9\n",
        "a-1 −20,5\na-2 0,0000000015\n",
        'a-1,"-20,5"\na-2,1.5e-9\n',
        "a-1\t-20.5\thttp://example.org/1\na-2\t1.5e-9\thttp://example.org/2\n",
        "rank,id,PageRank\n2,a-1,-20.5\n1,a-2,1.5e-9\n",
    ],
)
def test_page_ranks_keep_their_sign_and_scale(rows, content):
    assert rows(Kind.PAGE_RANK, content) == [("a-1", -20.5), ("a-2", 1.5e-9)]


@pytest.mark.parametrize(
    "number", ["1,234,567.5", "1.234.567,5", "1\xa0234\xa0567,5", "1'234'567.5"]
)
def test_thousands_before_a_fraction_are_beyond_doubt(rows, number):
    assert rows(Kind.PAGE_RANK, f"id;pagerank\na-1;{number}\n") == [("a-1", 1234567.5)]


def test_an_id_that_became_a_float_finds_its_page(rows):
    ((name, _),) = rows(Kind.PAGE_RANK, "id,pagerank\n17.0,0.5\n")
    assert key_of(name, "texts") == key_of("17", "texts") != key_of("17.5", "texts")


def test_a_url_with_commas_is_an_id(rows):
    assert rows(Kind.PAGE_RANK, "http://example.org/a,3 0.5\n") == [("http://example.org/a,3", 0.5)]


def test_numeric_ids_are_told_from_percentiles_by_their_range(rows):
    assert rows(Kind.SPAM, "5 17\n9 4711\n") == [("17", 5), ("4711", 9)]
    assert rows(Kind.SPAM, "17 5\n4711 9\n") == [("17", 5), ("4711", 9)]
    assert rows(Kind.SPAM, "percentile id\n5 17\n") == [("17", 5)]


def test_common_crawl_ranks_are_the_pr_val_of_hosts(rows, shared_data):
    found = rows(Kind.PAGE_RANK, (shared_data / "signals/commoncrawl-host-ranks.txt").read_bytes())
    assert len(found) == 1000
    assert found[0] == ("//www.facebook.com", 0.005439944157144132)


@pytest.mark.parametrize(
    ("content", "ranks"),
    [
        ("id,is_spam\na-1,1\na-2,0\n", [0, 100]),
        ("id;Spam label\na-1;1,0\na-2;0,0\n", [0, 100]),
        ("id,spam\na-1,TRUE\na-2,False\n", [0, 100]),
        ("id,not_spam\na-1,0\na-2,yes\n", [0, 100]),
        ("id,label\na-1,spam\na-2,ham\n", [0, 100]),
        ("a-1 spam\na-2 nonspam\n", [0, 100]),
        ("Spam,a-1\nHam,a-2\n", [0, 100]),
        ("id,spam_probability\na-1,0.97\na-2,0\n", [3, 100]),
        ("id,is_spam,p_spam\na-1,1,1\na-2,0,0.25\n", [0, 75]),
        ("id,spamminess\na-1,90\na-2,1%\n", [10, 99]),
        ("id,is_spam,percentile\na-1,1,1\na-2,0,0\n", [1, 0]),
        ("id,spam\na-1,1\na-2,80\n", [1, 80]),
        ("0 a-1\n0 a-2\n", [0, 0]),
        (",percentile\na-1,7\na-2,0\n", [7, 0]),
        ('"id" "percentile"\n"1" "a-1" 7\n"2" "a-2" 0\n', [7, 0]),
    ],
)
def test_spam_is_0_whatever_the_files_scale(rows, content, ranks):
    assert rows(Kind.SPAM, content) == list(zip(["a-1", "a-2"], ranks, strict=True))


def test_a_host_goes_before_its_domain(rows):
    content = "domain,host,pagerank\nexample.org,a.example.org,0.5\n"
    assert rows(Kind.PAGE_RANK, content) == [("//a.example.org", 0.5)]


def test_percentiles_may_be_sorted(rows):
    content = "".join(f"{number // 200} a-{number}\n" for number in range(401))
    assert rows(Kind.SPAM, content)[-2:] == [("a-399", 1), ("a-400", 2)]


@pytest.mark.parametrize(
    "content",
    [
        "a-1 1\na-2 2\na-3 3\n",
        "id,pagerank\na-1,1\na-2,2\na-3,3\n",
        "Rank,Id,Open Page Rank\n3,a-1,1.00\n2,a-2,2.00\n1,a-3,3.00\n",
        "id,pagerank_position,score\na-1,3,1\na-2,2,2\na-3,1,3\n",
    ],
)
def test_whole_page_ranks_are_told_from_positions(rows, content):
    assert rows(Kind.PAGE_RANK, content) == [("a-1", 1), ("a-2", 2), ("a-3", 3)]


FROM, TO = "http://example.org/from", "http://example.org/to"


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "ends",
    [
        "source_url dest_url",
        "from to",
        "source target",
        "src dst",
        "url_from url_to",
        "sourceId destinationId",
        "page href",
        "url link_url",
        "referrer url",
    ],
)
def test_an_anchor_goes_to_the_page_that_is_linked_to(rows, ends, order, separator):
    table = [[*ends.split(), "anchor"], [FROM, TO, "Old mill"]]
    content = "".join(separator.join(cells[::order]) + "\n" for cells in table)
    assert rows(Kind.ANCHORS, content) == [(TO, "Old mill")]


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff"Type","Source","Destination","Alt Text","Anchor","Status","Target","Link Path"\n'
        f'"Hyperlink","{FROM}","{TO}","","Old mill","200","_blank","//body/a"\n'
        f'"Image","{FROM}","{TO}.png","","","200","","//body/img"\n',
        (
            '"Referring page title"\t"Referring page URL"\t"Target URL"\t"Left context"\t"Anchor"\n'
            f'"Mills"\t"{FROM}"\t"{TO}"\t"See the"\t"Old mill"\n'
        ).encode("utf-16"),
        f"#,Referring Page URL,Link URL,TextPre,Link Anchor\n1,{FROM},{TO},See the,Old mill\n",
        f'"from"\t"to"\t"anchor"\n"1"\t"{FROM}"\t"{TO}"\t"Old mill"\n',
        f'"to" "anchor"\n"1" "{TO}" "Old mill"\n',
        f"source_url dest_url anchor count\n{FROM} {TO} Old mill 3\n",
        f"{TO}\t{TO}/\tOld mill\n",
    ],
    ids=["screaming frog", "ahrefs", "old ahrefs", "r", "r with spaces", "spaces", "twente"],
)
def test_other_programs_tables_of_links(rows, content):
    assert rows(Kind.ANCHORS, content) == [(TO, "Old mill")]


@pytest.mark.parametrize(
    "layout",
    ["{0}\t{1}\t{2}", "{0}\t{2}\t{1}", "{0},{1},{2}", "{0};{2};{1};", "{0}, {1}, {2}.0"],
)
def test_a_count_without_a_header_is_no_anchor(rows, layout):
    table = [("a-1", "Home, sweet home", 250), ("a-1", "2024", 3), ("a-2", TO, 1)]
    content = "".join(layout.format(*row) + "\n" for row in table)
    assert rows(Kind.ANCHORS, content) == [row[:2] for row in table]


@pytest.mark.parametrize(
    ("content", "anchors"),
    [
        ("a-1\t250\na-1\t2024\n", ["250", "2024"]),
        ("a-1 Windows 95\na-1 3 mills\n", ["Windows 95", "3 mills"]),
        ("a-1,May 4, 2020\n", ["May 4, 2020"]),
        ("".join(f"a-1 Page {n}\n" for n in range(20)), [f"Page {n}" for n in range(20)]),
        (f"a-1\t{TO}\tReport\t2024\n", ["Report", "2024"]),
        (f"a-1\t{TO}\t2\t{FROM}\n", ["2", FROM]),
        (f"a-1 \t {TO} \t Mill\n", ["Mill"]),
        (f"a-1\t{TO}\tlink\tpage\n", ["link", "page"]),
        ("a-1 Home\na-1 page link\na-1 Up\n", ["Home", "page link", "Up"]),
        ("a-1 link to\na-1 Home\n", ["link to", "Home"]),
        (f"id\turl\tanchor\na-1\t{TO}\t1\t2\na-1\t{TO}\t3\t4\n", list("1234")),
        ("id,anchor,count\na-1,Home, sweet home,7\n", ["Home, sweet home"]),
    ],
)
def test_an_anchor_may_look_like_a_count_or_a_header(rows, content, anchors):
    assert rows(Kind.ANCHORS, content) == [("a-1", anchor) for anchor in anchors]


@pytest.mark.parametrize(
    "content",
    [
        'a-1 Home,  sweet home\na-1 The "Mill"\na-2 \na-2 2024\n',
        'a-1\tHome, sweet home\na-1\t"The ""Mill"""\na-2\t2024\t\n',
        'id,anchor\na-1,"Home,\nsweet home"\na-1,"The ""Mill"""\na-2,2024\n',
        'a-1,Home, sweet home\na-1,The "Mill"\na-2,2024\n',
        'id\tanchor\tcount\na-1\tHome, sweet home\t7\na-1\tThe "Mill"\t1\na-2\t2024\t1\n',
        'id;target_id;anchor\nx;a-1;Home, sweet home\nx;a-1;The "Mill"\nx;a-2;2024\n',
        'text\tid\nHome, sweet home\ta-1\nThe "Mill"\ta-1\n2024\ta-2\n',
        'a-1\thttp://example.org/1\t Home, sweet home \tThe "Mill"\na-2\thttp://example.org/\t2024\n',
    ],
)
def test_anchors_come_in_every_layout(rows, content):
    expected = [("a-1", "Home, sweet home"), ("a-1", 'The "Mill"'), ("a-2", "2024")]
    assert rows(Kind.ANCHORS, content) == expected


@pytest.mark.parametrize("last", [["one"], ["one", "two", "three"]])
def test_quoted_rows_with_two_anchors_do_not_begin_with_row_names(rows, last):
    table = [["id", "anchor"], ["a-1", "home", "start"], ["a-2", "news", "today"], ["a-3", *last]]
    content = "".join("\t".join(f'"{cell}"' for cell in row) + "\n" for row in table)
    assert rows(Kind.ANCHORS, content) == [(row[0], each) for row in table[1:] for each in row[1:]]


def test_a_twente_line_may_have_no_anchor_or_a_carriage_return(rows):
    content = "a\thttp://example.org/\nb\tftp://example.org/\tOne\rline\tTwo\n"
    assert rows(Kind.ANCHORS, content) == [("b", "One line"), ("b", "Two")]


def test_a_carriage_return_may_stand_beside_quotation_marks(rows):
    assert rows(Kind.ANCHORS, 'a\tThe "Mill"\rroad\n') == [("a", 'The "Mill" road')]


def test_a_fraction_is_no_id(rows):
    assert rows(Kind.PAGE_RANK, "0.5 17\n") == [("17", 0.5)]


def test_an_anchor_may_be_a_url_or_a_quotation_and_is_cut_to_length(rows):
    content = f'a\thttp://example.org/\na "Quoted"\na {"x" * 999}\n'
    expected = [("a", "http://example.org/"), ("a", '"Quoted"'), ("a", "x" * 400)]
    assert rows(Kind.ANCHORS, content) == expected


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        (Kind.SPAM, "7 a-1\n\nnonsense\n", "line 3: expected an id and a percentile"),
        (Kind.SPAM, "some words\n7 a-1\n", "line 1: 'some' is not a number"),
        (Kind.SPAM, "7 a-1\n7 a-2\n7 a-3 8\n", "line 3: expected"),
        (Kind.SPAM, "7 a-1\n250 a-2\n", "line 2: '250' is not a percentile"),
        (Kind.SPAM, "7 a-1\n#N/A a-2\n", "line 2: '#N/A' is not a number"),
        (Kind.SPAM, "7 12\n8 13\n", "line 1: both columns could be the id"),
        (Kind.PAGE_RANK, "a 1\nb nan\n", "line 2: 'nan' is not a finite number"),
        (Kind.PAGE_RANK, "a -inf\n", "line 1: '-inf' is not a finite number"),
        (Kind.PAGE_RANK, "a 1e300\n", "line 1: '1e300' is not a finite number"),
        (Kind.PAGE_RANK, "a;1,234\n", "line 1: '1,234' may have a decimal comma"),
        (Kind.PAGE_RANK, "a;1.23,5\nb;0,5\n", "line 1: '1.23,5' is not a number"),
        (Kind.PAGE_RANK, "a 1 2\n", "line 1: several columns could be the value"),
        (Kind.ANCHORS, "http://example.org/a;s=1 Home\n", "line 1: ';' may end the URL"),
        (Kind.SPAM, "a-1 0\na-2 1\n", "line 1: all values are 0 or 1, .* 'is_spam'"),
        (Kind.SPAM, "id,spam\n" + "a,0\n" * 300 + "b,1\n", "line 2: all values are 0 or 1"),
        (Kind.SPAM, "URL,Spam Score\na,30\n", "line 2: '30' does not say which .* 'spamminess'"),
        (Kind.SPAM, "id,spam\na,1\nb,1\n", "line 2: all values are 0 or 1"),
        (Kind.SPAM, "id,spamminess\na,0.1\nb,0.97\n", "line 2: no value is above 1"),
        (Kind.SPAM, "id,label\na,1\n", "line 2: '1' does not say which values are spam"),
        (Kind.SPAM, "a true\n", "line 1: 'true' does not say which values are spam"),
        (Kind.SPAM, "a 0.97\n", "line 1: '0.97' is not a percentile, .* 'spam_probability'"),
        (Kind.SPAM, "id,is_spam\na,7\n", "line 2: '7' is not a label"),
        (Kind.SPAM, "id,p_spam\na,7\n", "line 2: '7' is not a number from 0 to 1"),
        (Kind.PAGE_RANK, "id,rank\na,2\nb,1\n", "line 2: the numbers may be positions"),
        (Kind.PAGE_RANK, "id,rank\na,1.5\nb,1.5\n", "line 2: the numbers may be positions"),
        (Kind.PAGE_RANK, "url,position\na,7\n", "line 2: the numbers may be positions"),
        (Kind.PAGE_RANK, "1,a\n2,b\n3,c\n", "line 1: the numbers may be positions"),
        (Kind.PAGE_RANK, "id,hub_score,link_score\na,1,2\n", "line 1: several columns could be"),
        (Kind.ANCHORS, f"{FROM}\t{TO}\tMill\n", "line 1: two columns could be the page"),
        (Kind.ANCHORS, f"{FROM} {TO} Old mill\n", "line 1: two columns could be the page"),
        (Kind.ANCHORS, f"{FROM}\tMill\t{TO}\n", "line 1: two columns could be the page"),
        (Kind.ANCHORS, f"{FROM}\t{TO}\n" * 3, "line 1: two columns could be the page"),
        (Kind.ANCHORS, "a-1,a-2,Mill\n", "line 1: two columns could be the page"),
        (Kind.ANCHORS, f"url,anchor\n{FROM},{TO},Mill\n", "line 2: two columns could be the page"),
        (Kind.ANCHORS, f"source_url,anchor\n{FROM},Mill\n", "line 1: it names only the linking"),
        (Kind.ANCHORS, f"url,ziel,anchor\n{FROM},{TO},Mill\n", "line 1: 'url' and 'ziel' both"),
        (
            Kind.ANCHORS,
            "Mill\ta-1\nOld mill\ta-2\nUp\ta-3\n",
            "line 1: the anchor may stand before",
        ),
        (Kind.ANCHORS, "1\t2\tMill\n", "line 1: its numbers may be counts"),
        (Kind.ANCHORS, "a\t2024\t3\n", "line 1: its numbers may be counts"),
        (Kind.ANCHORS, "a\tMill\t0.25\n", "line 1: its numbers may be counts"),
        (Kind.ANCHORS, "a,Mill,250,3\n", "line 1: its numbers may be counts"),
        (Kind.ANCHORS, "".join(f"a {c} 7\n" for c in "bcdefghijk"), "line 1: its numbers may be"),
        (Kind.ANCHORS, f"a\t{TO}\tMill\t7\na\t{TO}\tHome\t2\n", "line 1: a column of numbers"),
        (Kind.ANCHORS, "a\tMill\t7\n" * 200 + "a\tHome\n", "line 201: expected .* and a count"),
        (Kind.ANCHORS, "id\tanchor\n1\t7\tMill\n2\t9\tHome\n", "line 1: .* R's row names"),
        (Kind.ANCHORS, '{"url": "a", "anchors": []}\n', "line 1: it is JSON"),
        (Kind.ANCHORS, "a 0.5\n" * 10, "line 1: it holds a rank"),
        (Kind.ANCHORS, "a Home\nb\n", "line 2: expected an id and an anchor text"),
        (Kind.ANCHORS, 'a,Home\nb,"Open\nc,Next\n', "line 2: its quotation marks"),
        (Kind.ANCHORS, "a Home\nb Grüße\n".encode("cp1252"), "line 2: it is not UTF-8"),
    ],
)
def test_a_malformed_line_is_named(rows, kind, content, message):
    with pytest.raises(SetupError, match=rf"side\.txt, {message}"):
        rows(kind, content)


def test_a_cut_off_compressed_file_is_an_error(rows):
    with pytest.raises(SetupError, match=r"Cannot read .*side\.txt"):
        rows(Kind.SPAM, gzip.compress(SPAM.encode() * 999)[:-20])
