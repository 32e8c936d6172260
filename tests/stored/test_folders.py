"""The folders that each release has written open, resume and take further pages."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from indexer import read_documents
from tests.archives import only_error
from tests.sources.remote.web_server import WebServer, serving
from tests.stored.release import (
    FURTHER,
    HERE,
    PAGES,
    REFUSED,
    REMOTE,
    ids_of,
    progress,
    serve_crawl,
)

pytestmark = pytest.mark.processes


def documents_in(folder):
    if xml := sorted(folder.glob("*.xml")):
        documents = (each for path in xml for each in ElementTree.parse(path).getroot())
        return [{field.tag: field.text for field in each} for each in documents]
    return list(read_documents(folder))


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("[!.]*")}


@pytest.mark.parametrize("format", ["parquet", "protobuf"])
def test_an_export_gives_the_documents_of_its_json_lines(release, format):
    def first_pages(name):
        files = sorted((release.folder / name).glob("part-*"))
        return list(read_documents(files))

    lines = [path.read_bytes().splitlines() for path in sorted(release.folder.glob("jsonl/part-*"))]
    written = [json.loads(line) for each in lines for line in each]
    assert ids_of(written) == PAGES
    assert first_pages(format) == first_pages("jsonl") == written


@pytest.mark.parametrize("format", ["jsonl", "parquet", "protobuf", "xml"])
def test_a_finished_export_keeps_its_files_and_takes_further_pages(release, format):
    folder = release.folder / format
    before = files_in(folder)
    assert progress(release.again(format, release.further_archive())) == (3, 1, 1)
    assert files_in(folder).items() > before.items()
    assert ids_of(documents_in(folder)) == [*PAGES, FURTHER]


def test_a_half_done_export_is_finished_with_the_joins_scratch_files(release):
    def states():
        status = json.loads(release.run("status", "half", "--json").stdout)
        return [batch["state"] for batch in status["batches"]]

    scratch = {path: path.stat().st_mtime_ns for path in release.folder.glob("half/**/rows/*/*")}
    assert states() == ["done", "not started", "not started"]
    for number in (1, 2, 3):
        done = release.again("half export", "--batch-num", number)
        assert progress(done) == ((1, 0, 0) if number == 1 else (0, 1, 2))
    assert states() == ["done"] * 3
    documents = documents_in(release.folder / "half")
    assert [each["spam_rank"] for each in documents] == list(range(90, 96))
    assert {path.stat().st_mtime_ns for path in scratch} == set(scratch.values()) != set()


def test_a_failed_record_is_shown_and_retried(release):
    status = json.loads(release.run("status", "failed", "--json").stdout)
    assert [failure["id"] for failure in status["failures"]] == [REFUSED]
    assert release.summary("retry", "failed", "--workers", 1)["indexed"] == 1
    assert ids_of(documents_in(release.folder / "failed")) == PAGES


def test_the_enrichers_cache_keeps_its_hits_and_takes_further_answers(release):
    """The pages come from the release's export, since extraction now gives other bodies."""
    flags = "--enrich", f"{HERE}/enrichers.py:words", "--enrich-cache", f"{HERE}/answers"
    inputs = *release.folder.glob("jsonl/part-*"), release.further_archive()
    first, second = (release.summary("export", *inputs, *flags, "--to", to) for to in "ab")
    assert (first["cached"], second["cached"]) == (len(PAGES), len(PAGES) + 1)


def test_the_same_command_after_an_upgrade_leaves_each_page_once(release):
    release.again("enriched", pinned=False)
    documents = documents_in(release.folder / "enriched")
    assert ids_of(documents) == PAGES
    assert all(each["extra"].keys() == {"words", "title_length"} for each in documents)


def test_the_download_cache_spares_the_download_and_takes_further_files(release):
    further = REMOTE.replace("part-0", "part-1")
    with serving(WebServer()) as web:
        serve_crawl(web, release.folder)
        release.servers["proxy"] = web.url
        assert progress(release.again("downloaded")) == (1, 0, 0)
        assert release.again("downloaded", further, "--redo")["indexed"] == 4
        del release.servers["proxy"]
    assert web.sent == len(web.files[further])
    assert len(list(release.folder.glob("downloads/*.data"))) == 2


def test_urls_with_a_query_replace_their_files_from_the_cache_and_lose_the_query(release):
    assert json.loads(release.run("status", "queried", "--json").stdout)["shards_done"] == 2
    with serving(WebServer()) as web:
        serve_crawl(web, release.folder)
        release.servers["proxy"] = web.url
        assert progress(release.again("queried")) == (0, 2, 4)
        assert progress(release.again("queried")) == (2, 0, 0)
        del release.servers["proxy"]
    documents = documents_in(release.folder / "queried")
    assert (ids_of(documents), web.sent) == (PAGES[:4], 0)
    assert "hunter2" not in json.dumps(documents)


def test_archives_that_were_closed_or_moved_since_replace_their_files(release):
    growing = release.folder / "growing"
    (growing / "a.warc.gz.open").unlink()
    shutil.copy(release.folder / "crawl/part-0.warc.gz", growing / "a.warc.gz")
    (growing / "done").mkdir()
    (growing / "b.warc.gz").rename(growing / "done/b.warc.gz")
    release.again("renamed", pinned=False)
    assert ids_of(documents_in(release.folder / "renamed")) == PAGES[:3]


def test_forgotten_side_files_are_missed(release):
    refused = release.run("export", f"{HERE}/crawl", "--to", "jsonl", pinned=False)
    assert "would lose its spam ranks" in only_error(refused, 2)


def test_the_output_of_links_is_current_and_serves_as_side_files(release):
    shutil.copytree(release.folder / "links", release.folder / "signals")
    assert progress(release.again("links", "--to", "signals")) == (3, 0, 0)
    signals = ("--pageranks", "signals/pageranks", "--anchortexts", "signals/anchors")
    release.summary("export", "crawl", "--to", "ranked", *signals, "--workers", 1)
    first = documents_in(release.folder / "ranked")[0]
    assert (first["page_rank"], first["anchor_texts_lang.en"]) == (1, ["Onward to 0"])


def test_links_reads_only_further_archives_and_ranks_all(release):
    shutil.copytree(release.folder / "links", release.folder / "grown")
    summary = release.again("links", release.further_archive(), "--to", "grown")
    assert (*progress(summary), summary["links"]) == (3, 1, 1, len(PAGES))


def test_the_stand_alone_index_is_searched_and_takes_further_pages(release):
    def found(query):
        return json.loads(release.run("postings", "search", "postings", query, "--json").stdout)

    assert found("lantern AND Festplatten")["total"] == 1
    assert progress(release.again("postings", release.further_archive())) == (3, 1, 1)
    assert found("page")["total"] == len(PAGES) + 1
