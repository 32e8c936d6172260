import random

import pytest

from indexer.common.bursts import one_by_one
from indexer.document.tally import Tally
from indexer.extract.pages import Extraction
from indexer.extract.selection import Selection
from indexer.run.reading.documents import Reading, documents_of
from indexer.sources import splitting
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.remote import Access
from tests.archives import documents_in, gzipped, html, pdf, record, response

TEXT = "The harbour\nThe board met on Tuesday and agreed to dredge the inner basin before winter."
WORD = "application/msword"


def original(number, body=None, content_type="text/html"):
    block = response(html(number, 100) if body is None else body, content_type)
    return record(block, name=number, url=f"http://example.org/{number}")


def conversion(number, text=TEXT, refers=True, **more):
    more = ({"WARC_Refers_To": f"<urn:test:{number}>"} if refers else {}) | more
    usual = {"url": f"http://example.org/{number}", "Content_Type": "text/plain"}
    return record(text.encode(), kind="conversion", name=f"text-{number}", **usual | more)


def names(documents):
    return sorted(document.id.removeprefix("<urn:test:")[:-1] for document in documents)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.warc.gz"


@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
@pytest.mark.parametrize(
    "records",
    [
        [original(1), conversion(1)],
        [original(1), conversion(1, refers=False)],
        [original(1), conversion(1, url="http://example.org/1.txt")],
        [original(1, b"<p>Closed today"), conversion(1, "Closed today.")],
    ],
    ids=["by id", "by address", "at another address", "short"],
)
def test_a_page_beside_its_conversion_gives_its_own_document(path, records, order):
    documents, tally = documents_in(path, gzipped(records[::order]))
    assert (names(documents), tally.skipped) == (["1"], {"converted": 1})


@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b"\xd0\xcf\x11\xe0", WORD),
        (b"%PDF-1.4 broken", "application/pdf"),
        (pdf(""), "application/pdf"),
        (b"<img src=a.png>", "text/html"),
        (b"<title>App</title>Loading<script></script>", "text/html"),
    ],
    ids=["other format", "broken", "scan", "no text", "shell"],
)
def test_a_conversion_stands_in_for_a_page_without_text(path, body, content_type, order):
    records = [original(1, body, content_type), conversion(1)]
    (document,), _ = documents_in(path, gzipped(records[::order]))
    assert document.body == TEXT


@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
def test_a_whole_conversion_is_not_dropped_for_a_page_that_is_cut(path, order):
    cut = record(response(html(1, 100)), name=1, WARC_Truncated="length")
    documents, _ = documents_in(path, gzipped([cut, conversion(1, TEXT * 20)][::order]))
    assert TEXT * 20 in [each.body for each in documents]


def test_reading_ahead_changes_no_page_s_fate(path):
    rng, records = random.Random(3), []
    for number in range(150):
        cut = record(response(html(number, 100)), name=number, WARC_Truncated="length")
        page = rng.choice([cut, original(number, b"<p>Closed"), original(number)])
        records += [page, conversion(number, TEXT * rng.choice([1, 20]))][:: rng.choice([1, -1])]
    documents, _ = documents_in(path, gzipped(records))
    assert documents == documents_in(path, pace=one_by_one)[0]


def test_the_conversion_of_another_capture_of_the_address_is_kept(path):
    records = [original(1), conversion(1, WARC_Refers_To="<urn:test:elsewhere>")]
    assert names(documents_in(path, gzipped(records))[0]) == ["1", "text-1"]


@pytest.mark.parametrize("layout", ["each after its page", "all at the end", "shuffled"])
def test_the_shards_of_a_file_give_one_document_for_each_page(path, monkeypatch, layout):
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 150_000)
    rng, numbers = random.Random(0), range(240)
    noise = [rng.randbytes(2500).hex() for _ in numbers]
    pages = [original(n, noise[n].encode(), "text/plain" if n % 7 else WORD) for n in numbers]
    texts = [conversion(n, noise[n]) for n in numbers]
    records = pages + texts
    if layout == "each after its page":
        records = [each for pair in zip(pages, texts, strict=True) for each in pair]
    elif layout == "shuffled":
        rng.shuffle(records)
    documents, _ = documents_in(path, gzipped(records))
    assert len(splitting.split(*find_shards([str(path)]).shards)) > 4
    assert names(documents) == sorted(str(n) if n % 7 else f"text-{n}" for n in numbers)


def test_a_wet_file_gives_all_its_texts_and_holds_few_back(path):
    numbers = range(300)
    documents, _ = documents_in(path, gzipped(conversion(n, refers=n % 2) for n in numbers))
    assert [document.id for document in documents] == [f"<urn:test:text-{n}>" for n in numbers]
    (shard,), tally = find_shards([str(path)]).shards, Tally()
    reading = Reading(Access(), Selection(), Extraction("warcdex", None))
    with open_archive(shard, Access()) as archive:
        next(documents_of(archive.records(tally, None), shard, reading, tally))
    assert tally.records <= 100


@pytest.mark.parametrize(
    ("text", "title"),
    [(TEXT, "The harbour"), ("\r\nCafé  one\r\ntwo", "Café one"), ("a " * 999, "")],
)
def test_the_first_line_of_a_wet_text_is_its_title(path, text, title):
    (document,), tally = documents_in(path, conversion(1, text))
    assert (document.title, document.body.split(), tally.damage) == (title, text.split(), [])
