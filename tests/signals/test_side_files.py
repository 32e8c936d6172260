import bz2
import gzip
import lzma

import pytest

from indexer.document.errors import SetupError
from indexer.document.shard import Shard
from indexer.signals.kinds import Kind, SideFile
from indexer.signals.side_files import read_rows
from indexer.sources.codecs import zstd


@pytest.fixture
def rows(tmp_path):
    def read(kind, content):
        path = tmp_path / "side.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_rows(SideFile(kind, Shard(str(path), 0, ""))))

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


def test_a_twente_line_may_have_no_anchor_or_a_carriage_return(rows):
    content = "a\thttp://example.org/\nb\tftp://example.org/\tOne\rline\tTwo\n"
    assert rows(Kind.ANCHORS, content) == [("b", "One line"), ("b", "Two")]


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
        (Kind.PAGE_RANK, "a 1 2\n", "line 1: several columns could be the value"),
        (Kind.ANCHORS, "http://example.org/a;s=1 Home\n", "line 1: ';' may end the URL"),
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
