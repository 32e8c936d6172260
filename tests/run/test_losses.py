import random

from indexer import RunOptions
from indexer.document.capture import HTML, Capture, Origin
from indexer.document.tally import Tally
from indexer.extract.selection import parse_selection
from indexer.run.replacing.losses import lost_documents, lost_values

DATES = ["2019", "2020", "2020-01", "2020-06", "2020-06-15", "2020-12", "2021"]
CAPTURES = [
    Capture(id="", url=url, origin=Origin("", 0), media_type=HTML, body=b"", warc_date=date)
    for url in ("a", "b", "c", "ab", "d")
    for date in [
        "",
        *(
            f"{y}-{m:02}-{d}T00:00:00Z"
            for y in range(2018, 2023)
            for m in (1, 6, 12)
            for d in (10, 20)
        ),
    ]
]


def test_no_selection_that_takes_fewer_pages_passes_unnamed():
    rng, passed = random.Random(1), 0

    def drawn():
        since, until = sorted(rng.choices(DATES, k=2))
        options = RunOptions(
            include_url=rng.sample("abc", rng.randrange(3)),
            exclude_url=rng.sample("abc", rng.randrange(2)),
            since=rng.choice([None, since]),
            until=rng.choice([None, until]),
        )
        selection = parse_selection(options)
        taken = {id(each) for each in selection.captures(CAPTURES, Tally())}
        return {flag: value for flag, value in selection.settings().items() if value}, taken

    selections = [drawn() for _ in range(60)]
    for earlier, had in selections:
        assert not list(lost_documents(earlier, earlier))
        for now, has in selections:
            if not list(lost_documents(earlier, now)):
                passed += earlier != now
                assert had <= has, (earlier, now)
    assert passed > 100


def test_vectors_pdfs_and_page_types_are_missed_and_another_model_is_not():
    earlier = {"enrich": [["embedding", "a"]], "the PDF extra": True, "page_types": ["file"]}
    earlier["the office extra"] = True
    assert list(lost_values(earlier, {})) == ["its vectors (`enrich=embedding`)"]
    assert not list(lost_values(earlier, {"enrich": [["embedding", "b"]]}))
    assert list(lost_documents(earlier, {})) == [
        "the pages that `page_types` now leaves out",
        "its PDFs (the extra pdf is not installed)",
        "its office documents (the extra office is not installed)",
    ]
