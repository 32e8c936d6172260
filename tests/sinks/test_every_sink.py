"""What users can count on, whatever the destination."""

import json
from dataclasses import replace

import pytest

from indexer.document.capture import Origin
from tests.archives import summary_of, write_crawl
from tests.interrupting import Hold, ended, under_way
from tests.pages import later_values, page
from tests.sinks.destinations import DESTINATIONS

FILES, PAGES = 4, 100
AWKWARD = '<b>"Größe" & ]]> {!lucene} ${x} \\n 中文 🦉</b>'
FULL = page(
    "full",
    f"{AWKWARD}\n\nZweiter Absatz.",
    lang="de",
    trec_id="full",
    record_id="<urn:test:full>",
    hostname="example.org",
    path="/full",
    query_string="a=1",
    content_type="text/html",
    date="2020-02-03T04:05:06Z",
    warc_date="2021-02-03T04:05:06Z",
    title=AWKWARD,
    description="Eine Seite",
    keywords=["b", "a"],
    headings=["Zwei", "Eins", "Zwei"],
    content_hash="0" * 32,
    anchor_texts=["hier", "dort"],
    spam_rank=0,
    **later_values(),
    page_rank=-1.25e-9,
    page_type="article",
    categories=["Z", "A"],
    redirect_target="Anderswo",
    revision_id=2**40,
    embedding=[0.6, 0.0, -0.8],
    embedding_model="example/model",
    entities=[{"text": "Ada", "type": "PERSON"}, {"text": AWKWARD, "type": "OTHER"}],
    entity_model="example/tagger",
    extra={"score": 0.5, "labels": ["a", 1, None], "nested": {"a b": True}},
    first_origin=Origin("/crawl/a.warc.gz", 2**33, 7),
)
BARE = replace(page("bare", "Töcsä", lang="vi"), trec_id="bare", title="B", content_hash="1" * 32)
FAILING = """
import pathlib

def fail(documents):
    if pathlib.Path("fail").exists():
        assert all(each["title"] != "Page 3" for each in documents)
"""


@pytest.fixture(params=DESTINATIONS)
def destination(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param(request, tmp_path / "out")


def call(destination, inputs, *flags):
    return [*destination.command, inputs, "--run-dir", "run", "--workers", 1, "--json", *flags]


def pages_in(destination):
    names = [each["warc_trec_id"] for each in destination.stored()]
    return sorted(int(name[4:]) for name in (set(names) if destination.repeats else names))


def test_every_field_arrives_and_a_destination_made_anew_is_filled_anew(
    warcdex, destination, tmp_path
):
    def compared(documents):
        chosen = [{n: each[n] for n in destination.fields or each} for each in documents]
        return sorted(chosen, key=lambda each: each["warc_trec_id"])

    respelt = replace(BARE, uuid=BARE.uuid.upper())  # As other programs write UUIDs.
    lines = [json.dumps(document.fields()) + "\n" for document in (FULL, respelt)]
    (tmp_path / "pages.jsonl").write_text("".join(lines))
    command = call(destination, "pages.jsonl")
    assert summary_of(warcdex(*command))["indexed"] == 2
    again = summary_of(warcdex(*command))
    assert (again["indexed"], again["shards_resumed"]) == (0, 1)
    assert compared(destination.stored()) == compared([FULL.flat(), BARE.flat()])

    destination.delete()
    assert summary_of(warcdex(*command))["indexed"] == len(destination.stored()) == 2


def test_a_killed_run_resumes_to_exactly_its_documents(warcdex, destination, tmp_path):
    hold = Hold(tmp_path, after_pages=3 * PAGES - 1)
    command = call(destination, write_crawl(tmp_path / "crawl", FILES, PAGES), *hold.flags)
    with under_way(command, tmp_path / "run") as process:
        process.kill()
        ended(process)
    hold.release()
    resumed = summary_of(warcdex(*command))
    assert 0 < resumed["shards_resumed"] < FILES
    assert resumed["indexed"] == (FILES - resumed["shards_resumed"]) * PAGES
    assert pages_in(destination) == list(range(FILES * PAGES))


def test_a_failed_page_is_logged_and_a_retry_adds_it(warcdex, destination, tmp_path):
    (tmp_path / "failing.py").write_text(FAILING)
    (tmp_path / "fail").touch()
    crawl = write_crawl(tmp_path / "crawl", files=2, pages=3)
    result = warcdex(*call(destination, crawl, "--enrich", "failing:fail", "--max-failed", 50))
    assert summary_of(result)["failed"] == 1
    assert pages_in(destination) == [0, 1, 2, 4, 5]

    (tmp_path / "fail").unlink()
    # By the destination, though the run has a folder of its own.
    name, *flags = destination.command
    place = flags if name == "index" else ["out"]
    assert summary_of(warcdex("retry", *place, "--json"))["indexed"] == 1
    assert pages_in(destination) == list(range(6))
    status = json.loads(warcdex("status", "run", "--verify", "--json").stdout)
    assert (status["indexed"], status["failed"], status["shards_reopened"]) == (6, 0, 0)
