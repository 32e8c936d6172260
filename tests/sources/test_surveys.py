"""Archives that only a reading from the start can divide."""

import gzip
import json
import random
import zipfile

import lz4.frame
import pytest

from indexer.common.errors import InputError
from indexer.document.capture import Origin
from indexer.sources import splitting
from indexer.sources.inputs import find_shards
from indexer.sources.surveys import archives
from indexer.sources.surveys.places import Place, Places, starts_among
from indexer.sources.warc import framing
from tests.archives import arc_record, gzipped, page, record, response, zipped
from tests.sources.dividing import documents, filled_parts, read_shards

INFO = record(b"software: Browsertrix-Crawler 1.2.0", kind="warcinfo", url="", name="info")
SHELL = b"<html><div id=app></div></html>"
PACKERS = {
    "plain": b"".join,
    "lz4": lambda records: b"".join(map(lz4.frame.compress, records)),
    "browsertrix": lambda records: b"".join(gzip.compress(each, 0) for each in [INFO, *records]),
    "wacz": lambda records: zipped(
        {
            "archive/a.warc": b"".join(records[:20]),
            "archive/b.warc.gz": gzipped(records[20:30]),
            "c.wacz": zipped({"archive/c.warc": b"".join(records[30:])}),
        }
    ),
}


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 2000)


def crawl(rng, pack):
    """Pages, archives inside records, false lengths, and records in segments."""
    records, waiting = [], []
    for number in range(70):
        chance = rng.random()
        if chance < 0.1:
            inner = pack([page(f"inner {n}") for n in range(rng.choice([1, 40]))])
            records.append(record(response(inner, "application/warc"), name=number))
        elif chance < 0.17:
            block = response(rng.randbytes(900))
            records.append(
                record(block, name=number, length=len(block) + rng.randrange(-900, 3000))
            )
        elif chance < 0.25:
            records.append(page(number, WARC_Segment_Number=1))
            last = {
                "WARC_Segment_Origin_ID": f"<urn:test:{number}>",
                "WARC_Segment_Total_Length": 1,
            }
            waiting.append(record(b"rest", kind="continuation", WARC_Segment_Number=2, **last))
        elif chance < 0.3 and waiting:
            records.append(waiting.pop(0))
        else:
            records.append(page(number, rng.randrange(1, 900)))
    return pack(records)


def damaged(stored, rng):
    """Each keeps the length, so that a zip file's directory stays right."""
    for _ in range(rng.randrange(1, 5)):
        start, size = (
            rng.randrange(len(stored) // 20, len(stored) * 3 // 4),
            rng.choice([1, 300, 12_000]),
        )
        other = rng.randrange(len(stored) // 2)
        fill = rng.choice([bytes(size), rng.randbytes(size), stored[other : other + size]])
        stored = stored[:start] + fill + stored[start + len(fill) :]
    return stored


@pytest.mark.parametrize("kind", PACKERS)
def test_the_parts_give_the_records_and_the_damage_of_the_whole(tmp_path, kind):
    filled = []
    for seed in range(12):
        rng = random.Random(seed)
        stored = crawl(rng, PACKERS[kind])
        if seed % 3:
            stored = damaged(stored, rng)
        if seed % 4 == 1 and kind != "wacz":
            stored = stored[: -rng.randrange(1, 5000)]
        (path := tmp_path / f"{seed}.warc").write_bytes(stored)
        filled.append(filled_parts(path, note=seed))
    assert sorted(filled)[3] > 4


def test_a_segment_belongs_to_the_latest_record_with_its_id(tmp_path):
    first, last = page(0, WARC_Segment_Number=1), {"WARC_Segment_Origin_ID": "<urn:test:0>"}
    rest = record(b"rest", kind="continuation", WARC_Segment_Number=2, **last)
    (path := tmp_path / "a.warc").write_bytes(
        b"".join([first, *map(page, range(1, 20)), first, rest])
    )
    assert filled_parts(path) > 2


def test_a_plain_arc_is_divided(tmp_path):
    (path := tmp_path / "a.arc").write_bytes(b"".join(map(arc_record, range(120))))
    assert filled_parts(path) == 16


def test_no_part_begins_after_a_false_length_of_a_record_too_large_to_hold(tmp_path, monkeypatch):
    for module in (framing, archives):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 5000)
    large = record(response(b"".join(map(page, range(100, 130))), "application/warc"))
    records = [*map(page, range(20)), page(20, length=7001), *map(page, range(21, 40)), large]
    (path := tmp_path / "a.warc").write_bytes(b"".join([*records, page(40)]))
    assert 1 < filled_parts(path) < 8


def text_of(url, text, scheme="text", date="2024-05-06T07:08:09Z"):
    details = {"kind": "resource", "Content_Type": "text/plain", "WARC_Date": date}
    return record(text.encode(), url=f"urn:{scheme}:{url}", name=f"{scheme} {url}", **details)


@pytest.mark.parametrize("layout", ["warc", "beside", "stored", "deflated", "nested"])
def test_pages_get_their_rendered_texts_from_any_part(tmp_path, layout):
    rng, pages, texts, listed = random.Random(layout), [], [], []
    for number in range(40):
        url, typed = (
            f"http://example.org/{number}?a=1&b=2",
            f"http://example.org/{number}?b=2&a=1#x",
        )
        pages += record(response(SHELL), url=url, name=f"shell {number}"), page(number, 200)
        texts.append(text_of(typed, f"Rendered {number}"))
        texts.append(text_of(url, f"Rendered {number}, but a year later", date="2025-05-06"))
        if number % 2:
            texts.append(text_of(url, f"Rendered {number} at last", "textFinal"))
        if number % 3:
            listed.append({"url": typed, "title": f"Title {number}", "text": f"Listed {number}"})
    rng.shuffle(mixed := pages + texts)
    members = {
        "archive/a.warc.gz": gzipped(mixed[:70]),
        "archive/b.warc.gz": gzipped(mixed[70:]),
        "pages/pages.jsonl": "\n".join(map(json.dumps, listed)),
    }
    path, beside = tmp_path / "rec.warc.gz", []
    if layout == "beside":
        beside = [tmp_path / "text.warc.gz"]
        beside[0].write_bytes(gzipped(texts))
    stored = {
        "warc": gzipped([page("first", WARC_Page_ID="1"), *mixed]),
        "beside": gzipped([INFO, *pages]),
        "stored": zipped(members),
        "deflated": zipped(members, zipfile.ZIP_DEFLATED),
        "nested": zipped({"inner.wacz": zipped(members)}),
    }
    path.write_bytes(stored[layout])
    filled = filled_parts(path, documents, beside=beside)
    assert filled == 2 if layout == "deflated" else filled > 8
    shards = splitting.split(find_shards([str(tmp_path)]).shards[0])
    assert str(read_shards(shards, documents)[0]).count(" at last") >= 20


def test_a_wet_file_is_divided_and_a_crawl_with_conversions_is_not(tmp_path):
    def conversion(number):
        details = {"url": f"http://example.org/{number}", "Content_Type": "text/plain"}
        return record(b"Some text. " * 30, kind="conversion", name=f"text {number}", **details)

    (wet := tmp_path / "a.wet").write_bytes(b"".join(map(conversion, range(150))))
    (both := tmp_path / "a.warc").write_bytes(b"".join(map(page, range(50))) + wet.read_bytes())
    assert (filled_parts(wet, documents), filled_parts(both, documents)) == (16, 1)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_package_with_one_name_twice_has_no_cuts(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.wacz", "w") as package:
        for first in (100, 200):
            package.writestr("a.warc", b"".join(map(page, range(first, first + 30))))
    assert filled_parts(path) == 1


def test_a_part_notices_that_its_file_has_changed_since_the_survey(tmp_path):
    (path := tmp_path / "a.warc").write_bytes(stored := b"".join(map(page, range(60))))
    first, second, *_ = splitting.split(*find_shards([str(path)]).shards)
    read_shards([second])
    path.write_bytes(b"\n" + stored)
    with pytest.raises(InputError, match="has changed during the run"):
        read_shards([first])


def test_few_places_are_kept_and_the_parts_are_even():
    places, count = Places(8), 200_000
    for position in range(count):
        if position >= places.wanted_from:
            places.add(Place(position, Origin("", position)))
    starts = starts_among(places.kept, count, 8)
    assert len(places.kept) <= 1024
    assert all(0 <= starts[n].position - count * n // 8 < count / 200 for n in range(1, 8))
