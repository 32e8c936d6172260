import json

import pytest

from indexer.common.errors import InputError, SetupError
from indexer.sources.remote import patience
from indexer.sources.wikimedia.dumps import database_name, find_dump
from tests.sources.wikimedia.mirror import JOBS, PARTS

RECOMBINED = f"{PARTS}recombine"


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("en", "enwiki"),
        ("EnWiki", "enwiki"),
        ("zh-min-nan", "zh_min_nanwiki"),
        ("dewiktionary", "dewiktionary"),
        ("https://simple.wikipedia.org/", "simplewiki"),
        ("fr.wikiquote.org", "frwikiquote"),
    ],
)
def test_names_of_wikis(typed, name):
    assert database_name(typed) == name


def test_the_real_status_gives_the_multistream_parts_alone(mirror, shared_data):
    status = (shared_data / "wikipedia/status/enwiki-20240801-dumpstatus.json").read_bytes()
    mirror.add("enwiki/20240801/dumpstatus.json", status)
    mirror.list_date("20240801")
    dump = find_dump("en", None, mirror.address + "/")
    real = json.loads(status)["jobs"][PARTS]["files"]
    assert (dump.wiki, dump.date, len(dump.files)) == ("enwiki", "20240801", 134)
    assert dump.files == [
        (name, mirror.address + facts["url"], facts["size"], facts["md5"])
        for name, facts in real.items()
    ]


def test_unfinished_dumps_are_passed_over(mirror):
    mirror.publish("20240720")
    mirror.publish("20240801")
    mirror.publish("20240820", states={PARTS: "in-progress", RECOMBINED: "waiting"})
    mirror.list_date("20240901")
    assert find_dump("en", None, mirror.address).date == "20240801"
    assert find_dump("en", "2024-07-20", mirror.address).date == "20240720"


@pytest.mark.parametrize(
    ("skipped", "job"),
    [
        ([PARTS], RECOMBINED),
        ([PARTS, RECOMBINED], "articlesdump"),
        ([PARTS, RECOMBINED, "articlesdump"], "articlesdumprecombine"),
    ],
)
def test_the_next_best_files_are_taken(mirror, skipped, job):
    contents = mirror.publish(states=dict.fromkeys(skipped, "skipped"))
    assert [file.name for file in find_dump("en", None, mirror.address).files] == [*contents[job]]


def test_an_old_dump_is_known_by_its_checksums(mirror, shared_data):
    sums, stem = "wikidatawiki-20140210-md5sums.txt", "wikidatawiki-20140210-pages-articles"
    names = [f"{stem}-multistream.xml.bz2", f"{stem}-multistream-index.txt.bz2"]
    mirror.add(
        f"wikidatawiki/20140210/{sums}", (shared_data / "wikipedia/status" / sums).read_bytes()
    )
    for name in names:
        mirror.add(f"wikidatawiki/20140210/{name}", b"12345")
    files = find_dump("wikidatawiki", "20140210", mirror.address).files
    assert [(file.name, file.size, file.md5) for file in files] == [
        (names[0], 5, "a0214e1ad7797dee33177fbfc95fdffe"),
        (names[1], 5, "fa88ab8e2157decf0d2493d7a644f988"),
    ]


@pytest.mark.parametrize(
    ("wiki", "date", "error", "message"),
    [
        ("xx", None, SetupError, "xxwiki/ lists no dumps"),
        ("../en", None, SetupError, "not the name of a wiki"),
        ("en", "August", SetupError, "not a date"),
        ("en", "20200101", SetupError, "from 20200101. It has 20240801."),
        ("en", "20240801", InputError, "are not finished"),
        ("en", None, InputError, "No dump of enwiki is finished"),
    ],
)
def test_refusals_name_their_cause(mirror, wiki, date, error, message):
    mirror.publish(states=dict.fromkeys(JOBS, "waiting"))
    with pytest.raises(error, match=message):
        find_dump(wiki, date, mirror.address)


def test_an_outage_leaves_work_for_later(mirror, monkeypatch):
    monkeypatch.setattr(patience, "PATIENCE_SECONDS", 0.05)
    mirror.faults = [503] * 1000
    with pytest.raises(InputError, match="503"):
        find_dump("en", None, mirror.address)


def test_a_mirror_is_a_web_address(tmp_path):
    with pytest.raises(SetupError, match="`mirror` takes"):
        find_dump("en", None, str(tmp_path))


ESCAPING = {"jobs": {PARTS: {"status": "done", "files": {"../a": {"size": 1, "md5": "0"}}}}}


@pytest.mark.parametrize("status", ["<html>", "[]", '{"jobs": 1}', json.dumps(ESCAPING)])
def test_a_malformed_status_is_refused(mirror, status):
    mirror.add("enwiki/20240801/dumpstatus.json", status.encode())
    with pytest.raises(SetupError, match="not a dump's status file"):
        find_dump("en", "20240801", mirror.address)
