"""Revisits, in an export. test_upkeep.py has what only a server can show."""

import gzip
import hashlib
import json
from itertools import permutations

import pytest

from indexer import Drop, RunOptions, export_archives, read_documents
from indexer.common.errors import SetupError
from indexer.run.operations.retry import retry
from indexer.run.operations.status import run_status
from indexer.run.state.history import History
from tests.archives import arc_record, exported, gzipped, html, zipped
from tests.revisits import (
    SITE,
    capture,
    checked,
    date_of,
    digest_of,
    name_of,
    revisit,
    titles,
    write_months,
)

NOT_MODIFIED = "http://netpreserve.org/warc/1.0/revisit/server-not-modified"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(100)


@pytest.fixture
def export(out, scheduler):
    def run(inputs, to=out, **settings):
        return export_archives(inputs, to, options=RunOptions(scheduler=scheduler, **settings))

    return run


@pytest.fixture
def months(tmp_path):
    """A page stays, one changes and changes back, and one moves."""
    return write_months(
        tmp_path / "crawl",
        [capture("stays", 1, 1), capture("back", 1, 2), capture("old", 1, 3)],
        [revisit("stays", 2, 1), capture("back", 2, 4), capture("new", 2, 3)],
        [revisit("stays", 3, 1), revisit("back", 3, 2), revisit("new", 3, 3)],
    )


def by_name(documents):
    return {name_of(each): each for each in documents}


def test_a_revisit_has_its_own_id_address_and_date_and_the_originals_text(tmp_path, export, out):
    other = revisit("elsewhere", 2, 1, WARC_TREC_ID="doc-2")
    _, second = write_months(tmp_path / "crawl", [capture("about", 1, 1)], [other])
    summary = checked(export(tmp_path / "crawl", collection="town"))
    assert (summary.records, summary.indexed, summary.skipped) == (2, 2, {})
    original, again = map(by_name(exported(out)).get, ("about-1", "elsewhere-2"))
    assert again["uuid"] != original["uuid"]
    assert again == original | {
        "uuid": again["uuid"],
        "warc_record_id": "<urn:test:elsewhere-2>",
        "warc_trec_id": "doc-2",
        "warc_target_uri": f"{SITE}/elsewhere",
        "warc_target_path": "/elsewhere",
        "date": date_of(2),
        "warc_date": date_of(2),
        "source_file": str(second),
        "revisit_of": original["uuid"],
        "revisit_source": f"0+0@{original['source_file']}",
    }
    assert (again["collection"], again["domain"]) == ("town", "example.org")
    assert again["payload_digest"] == digest_of(html(1))


def test_each_way_to_name_an_original(tmp_path, export, out):
    hexadecimal = "sha1:" + hashlib.sha1(html(4)).hexdigest()
    unmodified = {"WARC_Profile": NOT_MODIFIED}
    write_months(
        tmp_path / "crawl",
        [
            capture("id", 1, 1),
            capture("dated", 1, 2, WARC_Payload_Digest=""),
            capture("bare", 1, 3),
            capture("hex", 1, 4, WARC_Payload_Digest=hexadecimal),
            capture("same", 1, 5),
            capture("tagged", 1, 6, headers={"ETag": '"a"'}),
            capture("mislabelled", 1, 7, "image/png"),
        ],
        [capture("dated", 2, 20), capture("same", 2, 50)],
        [
            revisit("id", 3, WARC_Refers_To="<urn:test:id-1>"),
            revisit(
                "x", 3, WARC_Refers_To_Target_URI=f"{SITE}/dated", WARC_Refers_To_Date=date_of(1)
            ),
            revisit("bare", 3, 3, block=b""),
            revisit("hex", 3, 4),
            revisit("same", 3, b"", status="304 Not Modified", **unmodified),
            revisit("tagged", 3, block=b"", WARC_Etag='"a"', **unmodified),
            revisit("mislabelled", 3, 7, "image/png"),
            revisit("8", 3, 8),
        ],
    )
    (tmp_path / "crawl" / "old.arc").write_bytes(
        b"filedesc://old.arc 0.0.0.0 20080430204825 text/plain 0\n\n" + arc_record(8)
    )
    assert "original_missing" not in checked(export(tmp_path / "crawl")).skipped
    assert titles([each for each in exported(out) if "revisit_of" in each]) == {
        f"{path}-3": f"Page {number}"
        for path, number in [
            *[("id", 1), ("x", 2), ("bare", 3), ("hex", 4), ("same", 50), ("tagged", 6)],
            *[("mislabelled", 7), ("8", 8)],
        ]
    }


def test_another_version_of_the_page_is_not_taken_for_the_original(tmp_path, export, out):
    write_months(
        tmp_path / "crawl",
        [
            capture("a", 1, 1),
            capture("b", 1, 2, WARC_Payload_Digest=""),
            capture("c", 1, 3, headers={"ETag": '"old"'}),
            capture("d", 1, 4),
        ],
        [
            revisit("a", 3, 10),
            revisit("b", 3, 20),
            revisit("c", 3, block=b"", WARC_Etag='"new"', WARC_Profile=NOT_MODIFIED),
            revisit("d", 3, 40, WARC_Refers_To_Date=date_of(1)),
        ],
    )
    summary = checked(export(tmp_path / "crawl"))
    assert (summary.indexed, summary.skipped) == (4, {"original_missing": 4})


def test_a_revisit_of_what_is_no_page_has_that_reason(tmp_path, export):
    write_months(
        tmp_path / "crawl",
        [capture("font", 1, PNG, "application/octet-stream"), capture("empty", 1, b"<p></p>")],
        [
            revisit("font", 2, PNG, "application/octet-stream"),
            revisit("empty", 2, b"<p></p>"),
            revisit("unknown.png", 2, b"x", "image/png"),
            revisit("robots.txt", 2, b"y", "text/plain"),
            revisit("gone", 2, b"z", status="404 Not Found"),
            revisit("moved", 2, b"", status="301 Moved"),
            capture("page", 2, 1),
        ],
    )
    reasons = {"media_type": 3, "no_text": 2, "robots_txt": 1, "http_status": 1, "redirect": 1}
    assert checked(export(tmp_path / "crawl")).skipped == reasons


@pytest.mark.parametrize("order", list(permutations(range(3)))[1:])
def test_months_in_any_order_give_the_same_documents(tmp_path, months, export, out, order):
    checked(export(months, tmp_path / "at-once"))
    for number in order:
        checked(export(months[number]))
    whole = by_name(exported(tmp_path / "at-once"))
    assert len(exported(out)) == 9 and by_name(exported(out)) == whole
    assert whole["new-3"]["revisit_of"] == whole["new-2"]["uuid"]
    again = checked(export(months))
    assert (again.records, again.shards_resumed) == (0, 3)
    status = run_status(History(out))
    assert (status.records, status.indexed, status.skipped) == (9, 9, {})


def test_a_later_call_resolves_with_the_settings_of_the_revisits_own(tmp_path, months, export, out):
    (tmp_path / "spam").write_text(f"70 {SITE}/stays\n")
    first = checked(export(months[2], collection="march", spamranks=tmp_path / "spam"))
    assert (first.indexed, first.skipped) == (0, {"original_missing": 3})
    months[2].unlink()
    later = checked(export(months[0], collection="january", uuid_prefix="other"))
    assert (later.records, later.indexed) == (6, 6)
    documents = by_name(exported(out))
    assert (documents["stays-3"]["collection"], documents["stays-3"]["spam_rank"]) == ("march", 70)
    assert documents["stays-3"]["revisit_of"] == documents["stays-1"]["uuid"]


def test_a_call_without_the_enrichers_leaves_the_revisits_waiting(months, export, out, caplog):
    checked(export(months[2], enrich="tests.run.enrichers:label"))
    assert checked(export(months[0])).indexed == 3
    assert "run their command again" in caplog.text
    assert checked(export(months[2], enrich="tests.run.enrichers:label")).indexed == 3
    assert by_name(exported(out))["back-3"]["extra"] == {"label": "good"}


def test_batches_in_reverse_and_other_run_folders(tmp_path, months, export, out):
    for number in (3, 2, 1):
        checked(export(months, batches=3, batch_num=number))
    for number in (2, 1, 0):
        checked(export(months[number], tmp_path / "apart", run_dir=tmp_path / f"run-{number}"))
    assert len(titles(exported(out))) == 9
    assert by_name(exported(tmp_path / "apart")) == by_name(exported(out))


def test_the_selection_judges_the_revisit_and_not_its_original(months, export, out):
    summary = checked(export(months, since="2024-03", exclude_url="back"))
    assert titles(exported(out)) == {"stays-3": "Page 1", "new-3": "Page 3"}
    assert summary.skipped == {"before_since": 4, "url_excluded": 3}


def test_revisits_can_be_left_out(months, export, out):
    checked(export(months))
    with pytest.raises(SetupError, match="revisits"):
        export(months, revisits=False)
    assert checked(export(months, revisits=False, redo=True)).skipped == {"revisit": 4}
    assert len(titles(exported(out))) == 5


def test_revisits_stay_while_their_originals_are_away(months, export, out):
    checked(export(months))
    away = months[0].rename(months[0].with_suffix(".away"))
    (error,) = export(months[2], text_format="markdown").errors
    assert "keeps its earlier revisits" in error and len(titles(exported(out))) == 9
    away.rename(months[0])
    assert checked(export(months[2], text_format="markdown")).indexed == 3
    assert len(titles(exported(out))) == 9


def test_a_file_that_is_cut_off_keeps_its_revisits(months, export, out):
    checked(export(months))
    months[2].write_bytes(months[2].read_bytes()[:-200])
    (error,) = export(months).errors
    assert "it is now damaged, and gives 1 fewer" in error and len(titles(exported(out))) == 9
    checked(export(months, redo=True))
    assert len(titles(exported(out))) == 8


def fail_all(documents):
    raise ValueError("Out of order.")


def drop_all(documents):
    return [Drop("unwanted") for _ in documents]


def test_an_enricher_that_fails_or_drops_leaves_the_earlier_revisits(months, export, out):
    checked(export(months))
    for name, cause in (("fail_all", "pages failed this time"), ("drop_all", "give 3 fewer")):
        flags = {"enrich": f"{__name__}:{name}"}
        for redo in (name == "fail_all", False):
            assert cause in export(months[2], redo=redo, **flags).errors[0]
            assert len(titles(exported(out))) == 9
        checked(export(months[2], redo=True))
    assert export(months[2], redo=True, **flags).skipped == {"unwanted": 3}
    assert len(titles(exported(out))) == 6


def test_a_revisit_gets_the_whole_text_once_a_cut_off_original_is_whole(tmp_path, export, out):
    text, original = html(1, words=2000), tmp_path / "crawl" / "original.warc"
    write_months(original.parent, [revisit("a", 2, text)])
    for end, is_cut_off in ((3000, True), (None, False)):
        original.write_bytes(capture("a", 1, text)[:end])
        checked(export(original.parent))
        documents = exported(out)
        assert [bool(each.get("truncated")) for each in documents] == [is_cut_off] * 2
        assert len({each["content_hash"] for each in documents}) == 1


def test_originals_in_a_package_and_in_a_file_that_is_compressed_whole(tmp_path, export, out):
    shell = b"<title>App</title><script>start()</script>"
    listed = {"url": f"{SITE}/app", "ts": date_of(1), "text": "What the browser showed of it."}
    members = {
        "archive/a.warc.gz": gzipped([capture("a", 1, 1), capture("app", 1, shell)]),
        "pages/pages.jsonl": json.dumps(listed),
    }
    write_months(
        tmp_path / "crawl", [revisit("a", 2, 1), revisit("app", 2, shell), revisit("c", 2, 3)]
    )
    (tmp_path / "crawl" / "a.wacz").write_bytes(zipped(members))
    whole = gzip.compress(capture("b", 1, 2) + capture("c", 1, 3))
    (tmp_path / "crawl" / "whole.warc.gz").write_bytes(whole)
    checked(export(tmp_path / "crawl"))
    documents = by_name(exported(out))
    assert len(documents) == 7
    assert listed["text"] in documents["app-2"].values()
    read = by_name(read_documents(tmp_path / "crawl"))
    assert read == documents


def test_a_copy_of_a_month_is_exported_once(months, export, out):
    months[2].with_name("copy.warc.gz").write_bytes(months[2].read_bytes())
    assert checked(export(months[0].parent)).skipped == {"archive_copy": 3}
    assert checked(export(months[0].parent)).records == 0
    assert len(titles(exported(out))) == 9


def test_a_revisit_is_in_the_group_of_its_original(tmp_path, export, out):
    text = b" ".join(b"word%d" % number for number in range(300))
    first, near = (b"<title>A</title><p>%b %b</p>" % (text, end) for end in (b"one", b"two"))
    months = write_months(
        tmp_path / "crawl",
        [capture("a", 1, first)],
        [capture("b", 2, near)],
        [revisit("b", 3, near)],
    )
    checked(export(months[1:], near_duplicates=True))
    checked(export(months, near_duplicates=True))
    groups = [each["duplicate_group"] for each in exported(out)]
    assert groups == [by_name(exported(out))["a-1"]["content_hash"]] * 3
    dropping = checked(export(months, tmp_path / "dropped", drop_near_duplicates=True))
    assert (dropping.indexed, dropping.skipped) == (1, {"near_duplicate": 2})


def test_a_revisit_that_failed_is_retried(tmp_path, months, export, out, scheduler):
    marker, enricher = tmp_path / "mended", tmp_path / "fussy.py"
    enricher.write_text(
        "import os\ndef fussy(documents):\n"
        "    if any(each['warc_record_id'] == '<urn:test:back-3>' for each in documents):\n"
        f"        assert os.path.exists({str(marker)!r})\n"
    )
    assert export(months, enrich=f"{enricher}:fussy", max_failed=50).failed == 1
    assert [each["id"] for each in run_status(History(out)).failures] == ["<urn:test:back-3>"]
    marker.touch()
    checked(retry(History(out), RunOptions(scheduler=scheduler), None))
    status = run_status(History(out))
    assert (status.indexed, status.failed, status.failures) == (9, 0, [])
    assert len(titles(exported(out))) == 9


@pytest.mark.parametrize(
    ("files", "pages"),
    [
        (["heritrix/BL-gov.uk-revisits", "heritrix/BL-gov.uk-original"], 26),
        (["pywb/dupes", "pywb/iana"], 2),
    ],
)
def test_real_crawls(shared_data, export, out, files, pages):
    paths = [shared_data / "archives" / f"{name}.warc.gz" for name in files]
    assert "original_missing" in checked(export(paths[0])).skipped
    checked(export(paths[1]))
    documents = {each["uuid"]: each for each in exported(out)}
    resolved = [each for each in documents.values() if "revisit_of" in each]
    assert sum(each["content_type"] == "text/html" for each in resolved) == pages
    assert all(e["content_hash"] == documents[e["revisit_of"]]["content_hash"] for e in resolved)
    assert "original_missing" not in checked(export(paths, redo=True)).skipped
