import gzip
import os
from pathlib import Path

import pytest
import pytrec_eval

from indexer.common.errors import SetupError
from indexer.common.trec import Topic, read_topics, write_run

TOPICS = [Topic("51", 'café "au lait" -milk'), Topic("52", "AT&T, history")]
TSV = '51\tcafé "au lait" -milk\n52\tAT&T, history\n'
CLASSIC = """<top>
<num> Number: 051
<title> Topic: café "au lait"
  -milk

<desc> Description:
Something else.
</top>
<TOP><NUM>52</NUM><DESC> Description: AT&T, history</DESC></TOP>
"""
WEB_TRACK = """<?xml version="1.0" encoding="{}"?>
<webtrack2013><topic number="51" type="faceted"><query>café "au lait" -milk</query>
<subtopic number="1">Other.</subtopic></topic>
<topic number="52"><query>AT&amp;T, history</query></topic></webtrack2013>
"""
FORMS = {
    "tsv": TSV.encode(),
    "gzip": gzip.compress(TSV.encode()),
    "notepad": TSV.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "unicode-text": TSV.encode("utf-16"),
    "header": f"qid\tquery\n{TSV}".encode(),
    "columns": 'Query\tnote\tID\n"café ""au lait"" -milk"\tx\t51\nAT&T, history\t\t52\n'.encode(),
    "csv": 'id,text\n51,"café ""au lait"" -milk"\n52,"AT&T, history"\n,\n'.encode(),
    "unquoted": f"id,query\n{TSV}".replace("\t", ",").encode(),
    "spaces under a header": f"id query\n{TSV}".replace("\t", " ").encode(),
    "query first": 'query;id\ncafé "au lait" -milk;51\nAT&T, history;52\n'.encode(),
    "title": f"sep=,\nMy topics,\n\nid,query\n{TSV}".replace("\t", ",").encode(),
    "padded": '51,"café ""au lait"" -milk",,\n52,"AT&T, history",,\n'.encode(),
    "ids as floats": TSV.replace("\t", ".0\t").encode(),
    "colons": TSV.replace("\t", ":").encode(),
    "spaces": TSV.replace("\t", "  ").encode(),
    "classic": CLASSIC.encode(),
    "web-track": WEB_TRACK.format("UTF-8").encode(),
    "web-track-notepad": WEB_TRACK.format("UTF-8").encode("utf-16"),
    "web-track-latin": WEB_TRACK.format("ISO-8859-1").encode("latin-1"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_topics(tmp_path, form):
    (tmp_path / "topics").write_bytes(FORMS[form])
    assert read_topics(tmp_path / "topics") == TOPICS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n", "it has none"),
        (b"hard disk\nboot loader\n", "Write an id, a tab"),
        (b"My topics\n1\ta\n", "line 1"),
        (b"1\ta\n2\tcaf\xe9\n", "line 2: it is not UTF-8"),
        (b"1\ta\n#N/A\tb\n", "line 2 is '#N/A"),
        (b"#REF!,a\n2,b\n", "line 1 is '#REF!"),
        (b"1 a\n#WERT! b\n", "line 2 is '#WERT!"),
        (b"5.1E+01\ta\n", "line 1 is '5.1E"),
        (b"id,query,note\n1,a, b,c\n", "line 2 has more cells than the header"),
        (b"1\ta\n1\tb\n", "2 topics have the id 1"),
        (b"1\ta\tb\n", "3 columns"),
        (b"a b\t1\n", "without spaces"),
        (b"<top><num>1<title></top>", "topic 1 has no query"),
        (b"<topics><topic", "not well-formed"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    (tmp_path / "topics").write_bytes(content)
    with pytest.raises(SetupError, match=message):
        read_topics(tmp_path / "topics")


def test_an_id_beside_others_with_a_point_stays_as_it_is(tmp_path):
    (tmp_path / "topics").write_text("1.0\ta\n1.1\tb\n")
    assert read_topics(tmp_path / "topics") == [("1.0", "a"), ("1.1", "b")]


def test_a_run_on_standard_output_keeps_what_is_there(capfd):
    os.write(1, b"earlier\n")
    write_run(Path("/dev/stdout"), [(TOPICS[0], [("a", 1.0)])])
    assert capfd.readouterr().out == f"earlier\n{TOPICS[0].id} Q0 a 1 1.0 warcdex\n"


def test_trec_eval_sees_the_ranks_that_the_run_states(tmp_path):
    write_run(tmp_path / "run", [(TOPICS[0], [("top", 2.5), ("a", 1e-7), ("b c", 1e-7)])])
    lines = (tmp_path / "run").read_text().splitlines()
    assert len(lines) == 3
    for _, _, name, rank, _, _ in map(str.split, lines):
        judge = pytrec_eval.RelevanceEvaluator({"51": {name: 1}}, {"recip_rank"})
        assert judge.evaluate(pytrec_eval.parse_run(lines))["51"]["recip_rank"] == 1 / int(rank)


def test_a_run_that_fails_keeps_the_earlier_file(tmp_path):
    def rankings():
        yield TOPICS[0], [("a", 1.0)]
        raise SetupError("The server is gone.")

    (tmp_path / "run").write_text("earlier")
    with pytest.raises(SetupError, match="gone"):
        write_run(tmp_path / "run", rankings())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["/dev/stdout", "link"])
def test_a_run_that_fails_gives_no_line_to_a_stream_or_through_a_link(tmp_path, capfd, name):
    def rankings():
        yield TOPICS[0], [("a", 1.0)]
        raise SetupError("The server is gone.")

    (tmp_path / "link").symlink_to(tmp_path / "run")
    with pytest.raises(SetupError, match="gone"):
        write_run(tmp_path / name, rankings())
    assert (capfd.readouterr().out, (tmp_path / "run").exists()) == ("", False)
