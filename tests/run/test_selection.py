import pytest

from indexer import RunOptions, WarcdexError, export_archives
from tests.archives import exported, page, record, response, write_crawl

GERMAN = "<p>Die Mühle steht seit vielen Jahren am Fluss und wird nicht mehr betrieben.".encode()
CRAWL = [
    page(0, url="http://a.example/news/0", WARC_Date="2020-02-29T23:59:59Z"),
    page(1, url="http://a.example/shop/1", WARC_Date="2020-03-01T00:00:00Z"),
    page(2, url="http://b.example/news/2", WARC_Date="2020-03-31T23:59:59.5Z"),
    page(3, url="http://b.example/3", WARC_Date="null"),
    record(
        response(GERMAN, Date="Thu, 02 Apr 2020 10:00:00 GMT"),
        WARC_Date="2020-04-93T10:00:00Z",
        WARC_TREC_ID="doc-4",
    ),
]


@pytest.fixture
def export(tmp_path, scheduler):
    def run(crawl, **options):
        out = tmp_path / "out"
        summary = export_archives(crawl, out, options=RunOptions(scheduler=scheduler, **options))
        assert summary.records == summary.indexed + sum(summary.skipped.values())
        return [int(each["warc_trec_id"][4:]) for each in exported(out)], summary

    return run


@pytest.mark.parametrize(
    ("options", "taken", "skipped"),
    [
        ({"include_url": ["/news/", "/3$"]}, [0, 2, 3], {"url_not_included": 2}),
        ({"include_url": "*.example/news/*"}, [0, 2], {"url_not_included": 3}),
        (
            {"include_url": "//a", "exclude_url": "shop"},
            [0],
            {"url_not_included": 3, "url_excluded": 1},
        ),
        ({"since": "2020-03"}, [1, 2, 4], {"before_since": 1, "undated": 1}),
        ({"until": "2020-03-31"}, [0, 1, 2], {"after_until": 1, "undated": 1}),
        ({"until": "20200229235959"}, [0], {"after_until": 3, "undated": 1}),
        ({"since": "2020-04-02T11:00:00+02:00"}, [4], {"before_since": 3, "undated": 1}),
        ({"languages": "DE, fr"}, [4], {"language": 4}),
    ],
)
def test_each_drop_has_its_reason(tmp_path, export, options, taken, skipped):
    (tmp_path / "a.warc").write_bytes(b"".join(CRAWL))
    numbers, summary = export(tmp_path / "a.warc", **options)
    assert (numbers, summary.skipped) == (taken, skipped)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "01/02/2024"}, "not a date. Write the year first"),
        ({"until": "2024-02-30"}, "not a date"),
        ({"since": "2021", "until": "2020-12"}, "lies after"),
        ({"include_url": "(a"}, "not a regular expression"),
        ({"languages": "german"}, "not a language code"),
    ],
)
def test_a_selection_that_cannot_be_meant_is_refused(tmp_path, export, options, message):
    with pytest.raises(WarcdexError, match=message):
        export(write_crawl(tmp_path / "crawl"), **options)


def test_a_shard_that_the_limit_cut_short_is_not_done(tmp_path, export):
    crawl = write_crawl(tmp_path / "crawl")
    for _ in range(2):
        numbers, trial = export(crawl, limit=7)
        assert (numbers, trial.shards_left, trial.errors) == (list(range(7)), 2, [])
    numbers, rest = export(crawl)
    assert (numbers, rest.shards_resumed, rest.shards_done) == (list(range(15)), 1, 2)
