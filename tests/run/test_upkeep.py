"""An index over time, on every kind of server."""

import os
import signal
from itertools import count
from pathlib import Path

import pytest

from indexer import Drop, RunOptions, index_archives
from indexer.common.errors import SetupError
from indexer.run.operations.status import run_status
from indexer.run.state.history import History
from indexer.servers.elasticsearch.security import Security
from tests import dumps
from tests.archives import gzipped, html, page, record, response, summary_of
from tests.interrupting import Hold, under_way
from tests.revisits import SITE, capture, checked, ending, name_of, revisit, titles, write_months
from tests.sinks.destinations import DESTINATIONS

SERVERS = NODE, ELASTIC, _ = DESTINATIONS[:3]
_TIMES = count(10**9, 10)


class Place:
    def __init__(self, destination, scheduler):
        self.command, self.stored = destination.command, destination.stored
        _, flag, url, _, name = destination.command
        self.named, self.scheduler = {flag.removeprefix("--"): url, "index": name}, scheduler
        self.run_dir = None
        if url.startswith("https:"):  # The workers began before the variable was set.
            self.named["security"] = Security(ca_file=os.environ["SSL_CERT_FILE"])

    def load(self, inputs, id_from="record", **settings):
        options = RunOptions(scheduler=self.scheduler, **settings)
        summary = index_archives(inputs, options=options, id_from=id_from, **self.named)
        self.run_dir = summary.run_dir
        return checked(summary)

    def names(self):
        return sorted(map(name_of, self.stored()))

    def by_name(self):
        return {name_of(each): each for each in self.stored()}

    def verified(self):
        return run_status(History(Path(self.run_dir)), verified=True).shards_reopened == 0


@pytest.fixture(params=SERVERS)
def place(request, tmp_path, scheduler):
    return Place(request.param(request, tmp_path), scheduler)


on_the_node = pytest.mark.parametrize("place", [NODE], indirect=True)


def rewrite(path, content):
    path.write_bytes(content)
    os.utime(path, (next(_TIMES),) * 2)
    return path


def numbers(place):
    return sorted(map(int, place.names()))


def drop_odd(documents):
    return [Drop("odd") if int(each["title"].split()[1]) % 2 else each for each in documents]


def fail_on_two(documents):
    assert all(each["title"] != "Page 2" for each in documents)


def test_the_monthly_crawls_give_one_index_however_they_come(
    request, place, shared_data, tmp_path, warcdex
):
    months = sorted((shared_data / "monthly").glob("*.warc.gz"))

    def another():
        return Place(request.node.callspec.params["place"](request, tmp_path), place.scheduler)

    def held(each):
        return {d["uuid"]: {k: v for k, v in d.items() if k != "_version_"} for d in each.stored()}

    assert "original_missing" not in place.load(months).skipped
    whole = held(place)
    charter = [d["warc_date"][:7] for d in whole.values() if "oyal charter" in str(d)]
    assert sorted(charter) == ["2023-12", "2024-01", "2024-02"]
    for order in (months, months[::-1]):
        other = another()
        for month in order:
            other.load(month)
        assert held(other) == whole and other.verified()
    killed, hold, run_dir = another(), Hold(tmp_path, after_pages=12), tmp_path / "run"
    call = [*killed.command, *months, "--run-dir", run_dir, "--workers", 1, *hold.flags, "--json"]
    summary_of(warcdex(*call, "--batches", 3, "--batch-num", 3))
    with under_way([*call, "--batches", 2, "--batch-num", 1], run_dir) as process:
        process.send_signal(signal.SIGKILL)
    hold.release()
    for number in (2, 1):
        summary_of(warcdex(*call, "--batches", 2, "--batch-num", number))
    assert held(killed) == whole


def test_the_index_has_the_original_that_no_run_folder_knows(place, tmp_path, monkeypatch):
    first, second = write_months(tmp_path / "crawl", [capture("a", 1, 1)], [revisit("b", 2, 1)])
    assert place.load(second).skipped == {"original_missing": 1}
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("WARCDEX_DATA_DIR", str(tmp_path / "other-machine"))
        place.load(first)
    first.unlink()
    assert place.load(second).indexed == 1
    original, again = map(place.by_name().get, ("a-1", "b-2"))
    assert (again["revisit_of"], again["content_hash"]) == (
        original["uuid"],
        original["content_hash"],
    )
    assert again["revisit_source"] == f"0+0@{first}" and place.load(second).records == 0


@pytest.mark.parametrize(
    ("place", "order"),
    [
        pytest.param(*server.values, order, marks=server.marks, id=f"{server.id}-{order}")
        for server, order in [(NODE, [slice(3)]), (NODE, [0, 1, 2]), (ELASTIC, [2, 1, 0])]
    ],
    indirect=["place"],
)
def test_the_newest_capture_of_an_address_decides(place, tmp_path, warcdex, order):
    names = ("back", "gone", "erased", "moved", "returns", "down", "cookie", "again")
    months = write_months(
        tmp_path / "crawl",
        [capture(name, 1, number) for number, name in enumerate(names)],
        [capture("back", 2, 20), ending("returns", 2), ending("gone", 2)],
        [
            revisit("back", 3, 0),
            revisit("returns", 3, 4),
            ending("erased", 3, "410 Gone"),
            ending("moved", 3, "301 Moved", Location="/new"),
            ending("down", 3, "503 Busy"),
            ending("cookie", 3, "302 Found", Location="/cookie"),
            revisit("again", 3, b"x", status="404 Not Found"),
        ],
    )
    for some in order:
        place.load(months[some], id_from="url")
    kept = {"back-3": "Page 0", "returns-3": "Page 4", "down-1": "Page 5", "cookie-1": "Page 6"}
    assert titles(place.stored()) == kept and place.verified()
    assert place.load(months, id_from="url").shards_done == 0
    place.load(months[0], id_from="url", redo=True)
    assert titles(place.stored()) == kept
    payload = warcdex("get", f"{SITE}/back", *place.command[1:], "--format", "raw")
    assert payload.stdout == html(0).decode()


def test_a_shard_takes_away_what_it_no_longer_gives(place, tmp_path):
    archive, other = tmp_path / "a.warc.gz", rewrite(tmp_path / "b.warc.gz", gzipped([page(19)]))
    place.load(other)
    place.load(rewrite(archive, gzipped(map(page, range(20)))))
    cut_off = place.load(rewrite(archive, gzipped(map(page, range(5)))[:-30]))
    assert cut_off.taken_away == 0 and numbers(place) == list(range(20))
    assert place.load(rewrite(archive, gzipped(map(page, range(5))) + bytes(4000))).taken_away == 0
    assert place.load(rewrite(archive, gzipped(map(page, range(10))))).taken_away == 9
    assert numbers(place) == [*range(10), 19]
    enrichers = [f"{__name__}:drop_odd", f"{__name__}:fail_on_two"]
    dropping = place.load(archive, enrich=enrichers, max_failed=50)
    assert (dropping.taken_away, dropping.failed) == (5, 1)
    assert numbers(place) == [0, 2, 4, 6, 8, 19] and place.verified()
    assert [place.by_name()["19"][f"source_{name}"] for name in ("file", "offset")] == [
        str(other),
        0,
    ]
    assert place.load(rewrite(other, gzipped([page(20)])), redo=True).taken_away == 1


@on_the_node
def test_an_address_goes_with_the_last_file_that_has_a_capture_of_it(place, tmp_path):
    staying = capture("b", 1, 2), capture("c", 2, 4)
    months = write_months(
        tmp_path / "crawl", [capture("a", 1, 1), staying[0]], [capture("a", 2, 3), staying[1]]
    )
    for month in reversed(months):
        place.load(month, id_from="url")
    for number, taken_away in ((1, 0), (0, 1)):
        rewrite(months[number], gzipped([staying[number]]))
        assert place.load(months, id_from="url").taken_away == taken_away
    assert place.names() == ["b-1", "c-2"]


@on_the_node
def test_only_on_request_does_a_selection_take_pages_away(place, tmp_path, caplog):
    archive = rewrite(tmp_path / "today.warc.gz", gzipped(map(page, range(4))))
    place.load(archive)
    assert place.load(archive, exclude_url="/3").taken_away == 0
    assert "it takes `redo`" in caplog.text
    assert place.load(archive, exclude_url="/3", redo=True).taken_away == 1
    rewrite(archive, gzipped(map(page, (7, 8))))
    assert place.load(archive, exclude_url="/3").taken_away == 3
    assert numbers(place) == [7, 8]


@on_the_node
def test_a_file_that_is_divided_anew_keeps_its_pages(place, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.sources.splitting.LEAST_SHARD_BYTES", 200_000)

    def pages(wanted):
        noise = (record(response(os.urandom(20_000), "image/png"), name=f"x{n}") for n in wanted)
        return gzipped(each for pair in zip(map(page, wanted), noise, strict=True) for each in pair)

    archive = tmp_path / "a.warc.gz"
    assert place.load(rewrite(archive, pages(range(45)))).shards_done == 4
    shrunk = place.load(rewrite(archive, pages(range(15, 45))), run_dir=tmp_path / "other")
    assert (shrunk.shards_done, shrunk.taken_away) == (3, 15)
    assert numbers(place) == list(range(15, 45))


def test_a_newer_dump_ends_its_redirects_and_on_request_what_it_lacks(place, tmp_path):
    def ids():
        return sorted(each["warc_record_id"] for each in place.stored())

    later = dumps.revision("#REDIRECT [[Seite 1]]", 2000, 2024)
    old, new, english = (tmp_path / f"{name}-pages-articles.xml" for name in ("old", "new", "en"))
    old.write_bytes(dumps.dump(*map(dumps.page, (1, 2, 3, 5000))))
    new.write_bytes(dumps.dump(dumps.page(1), dumps.page(2, redirect="Seite 1", revisions=later)))
    english.write_bytes(dumps.dump(dumps.page(9), language="en"))
    place.load(new)
    assert place.load([old, english]).taken_away == 1
    assert ids() == ["dewiki:1", "dewiki:3", "dewiki:5000", "enwiki:9"]
    assert place.load(new, prune=True).taken_away == 1
    assert ids() == ["dewiki:1", "dewiki:5000", "enwiki:9"] and place.verified()
    with pytest.raises(SetupError, match="dumps of a wiki"):
        place.load(rewrite(tmp_path / "a.warc.gz", gzipped([page(1)])), prune=True)


def test_other_side_files_change_only_the_signals(place, tmp_path):
    months = write_months(
        tmp_path / "crawl",
        [capture("a", 1, 1), capture("b", 1, 2), capture("c", 1, 3)],
        [revisit("a", 2, 1), revisit("late", 2, 9)],
        [capture("late", 1, 9)],
    )
    spam = rewrite(tmp_path / "spam", f"10 {SITE}/a\n20 {SITE}/b\n30 {SITE}/c\n".encode())
    place.load(months[:2], spamranks=spam)
    before = place.by_name()
    rewrite(spam, f"11 {SITE}/a\n20 {SITE}/b\n90 {SITE}/late\n".encode())
    summary = place.load(months[:2], spamranks=spam)
    assert (summary.records, summary.updated, summary.shards_done) == (0, 3, 2)
    place.load(months[2])
    after = place.by_name()
    ranks = {"a-1": 11, "a-2": 11, "b-1": 20, "c-1": None, "late-2": 90, "late-1": None}
    assert {name: each.get("spam_rank") for name, each in after.items()} == ranks
    changing = {"spam_rank": 0, "_version_": 0}
    assert all(after[name] | changing == each | changing for name, each in before.items())
    assert place.load(months[:2], spamranks=spam).shards_resumed == 2


@on_the_node
def test_a_new_month_under_links_extracts_only_itself(place, tmp_path):
    def linking(target, words):
        return f"<title>Links</title><p>See <a href=/{target}>{words}</a> here.</p>".encode()

    months = write_months(
        tmp_path / "crawl",
        [capture("a", 1, 1), capture("b", 1, linking("a", "old words"))],
        [revisit("a", 2, 1), capture("c", 2, linking("a", "new words"))],
    )
    place.load(months[0], links=True)
    summary = place.load(months, links=True)
    assert (summary.records, summary.indexed, summary.updated) == (2, 2, 2)
    documents = place.by_name()
    for name in ("a-1", "a-2"):
        assert sorted(documents[name]["anchor_texts"]) == ["new words", "old words"]
    assert documents["a-1"]["page_rank"] == documents["a-2"]["page_rank"] > 1


def test_runs_and_verifying_allow_for_a_takedown(place, tmp_path, warcdex, caplog):
    months = write_months(
        tmp_path / "crawl",
        [capture("private", 1, 1), capture("public", 1, 2)],
        [revisit("private", 2, 1)],
        [revisit("private", 3, 1), revisit("public", 3, 2)],
    )
    remove = ["remove", *place.command[1:], "--url", f"{SITE}/private"]
    place.load(months[:2])
    assert warcdex(*remove).returncode == 0
    assert place.verified()
    summary = place.load(months)
    assert (summary.shards_resumed, summary.skipped) == (2, {"removed": 1})
    assert place.names() == ["public-1", "public-3"] and "lost" not in caplog.text
    assert warcdex(*remove, "--lift").returncode == 0
    place.load(months)
    assert len(place.names()) == 5


@on_the_node
def test_a_lifted_page_comes_back_with_new_side_files_too(place, tmp_path, warcdex):
    archive = rewrite(tmp_path / "a.warc.gz", gzipped(map(page, (1, 2))))
    spam = rewrite(tmp_path / "spam", f"10 {SITE}/1\n".encode())
    remove = ["remove", *place.command[1:], "--url", f"{SITE}/2"]
    place.load(archive, spamranks=spam)
    assert warcdex(*remove).returncode == 0
    assert place.load(archive, spamranks=spam, redo=True).skipped == {"removed": 1}
    assert warcdex(*remove, "--lift").returncode == 0
    place.load(archive, spamranks=rewrite(spam, f"11 {SITE}/1\n".encode()))
    assert numbers(place) == [1, 2]
