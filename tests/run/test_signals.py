import random
from collections import Counter

import pytest

from indexer import RunOptions, export_archives
from indexer.common.errors import SetupError
from indexer.passes import exchange
from indexer.passes.join import signal_join
from indexer.run import execution
from indexer.signals.portions import PORTION_CHARACTERS
from tests.archives import exported, gzipped, page, write_crawl


@pytest.fixture
def joined(tmp_path, scheduler):
    """Exports a crawl with side files of the given contents."""

    def export(crawl, **contents):
        for kind, content in contents.items():
            (tmp_path / kind).write_text(content)
        options = RunOptions(scheduler=scheduler, **{kind: tmp_path / kind for kind in contents})
        summary = export_archives(crawl, tmp_path / "out", options=options)
        assert not summary.errors
        return {each["warc_trec_id"]: each for each in exported(tmp_path / "out")}, summary

    return export


def anchors_of(document):
    return document.get(f"anchor_texts_lang.{document['lang']}", [])


@pytest.mark.parametrize("seed", range(3))
def test_a_join_in_many_parts_equals_a_lookup(tmp_path, joined, monkeypatch, seed):
    monkeypatch.setattr(signal_join, "TASK_BYTES", 12_000)
    monkeypatch.setattr(exchange, "FAN_IN", 2 + 9 * seed)
    rng = random.Random(seed)
    names = [f"doc-{number}" for number in range(150)]
    spam = {name: rng.randrange(100) for name in rng.sample(names, 70)}
    ranks = [(rng.choice(names), rng.randrange(-8, 9) / 4) for _ in range(200)]
    anchors = [(rng.choice(names), f"text {rng.randrange(4)}") for _ in range(500)]
    documents, summary = joined(
        write_crawl(tmp_path / "crawl", files=7, pages=15),
        spamranks="".join(f"{value} {name}\n" for name, value in spam.items()),
        pageranks="".join(f"{name} {value}\n" for name, value in ranks),
        anchortexts="".join(f"{name} {text}\n" for name, text in anchors),
    )
    assert len(documents) == 105
    for name, document in documents.items():
        own_ranks = [value for each, value in ranks if each == name]
        own_anchors = Counter(text for each, text in anchors if each == name)
        assert document.get("spam_rank") == spam.get(name)
        assert document.get("page_rank") == (sum(own_ranks) if own_ranks else None)
        assert anchors_of(document) == [text for text, _ in own_anchors.most_common()]
    assert summary.matched == {
        "spamranks": len(spam.keys() & documents),
        "pageranks": len(dict(ranks).keys() & documents),
        "anchortexts": len(dict(anchors).keys() & documents),
    }


def test_a_large_file_is_read_in_portions_and_its_bad_line_is_named(tmp_path, joined, crawl):
    padding = f"# {'x' * 2**16}\n" * (PORTION_CHARACTERS // 2**16)
    ranks = "doc-1 1\n" * 200 + f"{padding}doc-1 2\ndoc-2 5\n"
    with pytest.raises(SetupError, match=f"line {ranks.count(chr(10)) + 1}: 'x' is not a number"):
        joined(crawl, pageranks=f"{ranks}doc-3 x\n")
    documents, _ = joined(crawl, pageranks=ranks)
    assert [documents[f"doc-{n}"].get("page_rank") for n in range(3)] == [None, 202, 5]


def test_one_archive_with_a_large_side_file_gets_several_workers(tmp_path, monkeypatch):
    def refuse(options, tasks, folder):
        raise SetupError(f"{tasks} tasks")

    monkeypatch.setattr(execution, "open_cluster", refuse)
    (tmp_path / "ranks").write_text("doc-1 1\n" * (PORTION_CHARACTERS // 16))
    options = RunOptions(pageranks=tmp_path / "ranks")
    with pytest.raises(SetupError, match="3 tasks"):
        export_archives(write_crawl(tmp_path / "crawl", files=1), tmp_path / "out", options=options)


def test_an_id_goes_before_a_url_and_a_url_before_a_host(tmp_path, scheduler):
    urls = [
        "http://a.example/0",
        "http://a.example/1",
        "https://A.example:8/2",
        "http://b.example/",
    ]
    (tmp_path / "a.warc.gz").write_bytes(gzipped(page(n, url=url) for n, url in enumerate(urls)))
    (ranks := tmp_path / "ranks").mkdir()
    (ranks / "hosts").write_text("#pr_val\t#host_rev\n3\texample.a\n")
    (ranks / "pages").write_text(f"doc-0 1\n{urls[0]} 2\n{urls[1]} 2\n")
    (ranks / "_SUCCESS").write_text("no ranks")
    options = RunOptions(scheduler=scheduler, pageranks=ranks)
    export_archives(tmp_path / "a.warc.gz", tmp_path / "out", options=options)
    assert [each.get("page_rank") for each in exported(tmp_path / "out")] == [1, 2, 3, None]


COMMON_CRAWL = "#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev"
HOSTS = {"example.a": 1, "example.b": 2, "example.b.www": 3, "example.xn--mhle-0ra": 4}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            COMMON_CRAWL + "".join(f"\n9\t9\t9\t{rank}\t{host}" for host, rank in HOSTS.items()),
            [1, 1, None, 2, 3, 4, None],
        ),
        (
            f"{COMMON_CRAWL}\t#n_hosts\n9\t9\t9\t1\texample.a\t3\n9\t9\t9\t5\tuk.co.c\t1\n",
            [1, 1, 1, None, None, None, 5],
        ),
        ("host\tpagerank\na.example\t1\nwww.b.example\t3\n", [1, None, None, None, 3, None, None]),
    ],
    ids=["common crawl's hosts", "common crawl's domains", "hosts of links"],
)
def test_a_page_gets_the_rank_of_its_host_or_domain(tmp_path, joined, content, expected):
    hosts = ["a.example", "www.a.example", "blog.a.example", "b.example", "www.b.example"]
    hosts += ["www.mühle.example", "x.y.c.co.uk"]
    pages = [page(number, url=f"https://{host}/") for number, host in enumerate(hosts)]
    (tmp_path / "a.warc.gz").write_bytes(gzipped(pages))
    documents, _ = joined(tmp_path / "a.warc.gz", pageranks=content)
    assert [each.get("page_rank") for each in documents.values()] == expected


def test_counts_say_which_anchors_are_commonest(tmp_path, joined):
    content = "doc-0\tRare\t1\ndoc-0\tRare\t2\ndoc-0\tCommon\t250\ndoc-0\tUsual\t4\n"
    documents, _ = joined(write_crawl(tmp_path / "crawl", 1, 1), anchortexts=content)
    assert anchors_of(documents["doc-0"]) == ["Common", "Usual", "Rare"]


def test_a_page_keeps_its_thousand_commonest_anchors(tmp_path, joined):
    lines = [f"doc-0 anchor {number}\n" for number in [*range(1500), 1499]]
    documents, _ = joined(write_crawl(tmp_path / "crawl", 1, 1), anchortexts="".join(lines))
    assert anchors_of(documents["doc-0"]) == [f"anchor {n}" for n in [1499, *range(999)]]


def test_a_side_file_that_matches_no_page_is_named(tmp_path, joined, caplog):
    _, summary = joined(write_crawl(tmp_path / "crawl"), spamranks="5 x\n", pageranks="doc-1 2\n")
    assert summary.matched == {"spamranks": 0, "pageranks": 1}
    (warning,) = [message for message in caplog.messages if "matches no page" in message]
    assert str(tmp_path / "spamranks") in warning


def test_new_side_files_reuse_the_key_lists(tmp_path, joined, caplog):
    caplog.set_level("INFO", "indexer")
    crawl = write_crawl(tmp_path / "crawl")
    joined(crawl, spamranks="5 doc-1\n")
    assert "first pass" in caplog.text
    caplog.clear()
    documents, _ = joined(crawl, spamranks="66 doc-1\n")
    assert documents["doc-1"]["spam_rank"] == 66
    assert "first pass" not in caplog.text
    assert "Changed since the last run: `spamranks`." in caplog.text
