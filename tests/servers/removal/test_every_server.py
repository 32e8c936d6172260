"""The tests share an index on each server, and each has hosts of its own."""

import json
import os
import pty
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.common.errors import SetupError
from indexer.common.takedowns import Rule, Takedowns
from indexer.document.tally import Tally
from indexer.servers.removal.api import find_covered, lift, rules_to_lift, take_down
from tests import archives
from tests.node import unused_index
from tests.pages import page, write_all
from tests.servers.removal.cases import CASES
from tests.servers.removal.stores import Store, pages_at
from tests.solr import collection_name, delete_collection

SERVERS = [
    pytest.param("opensearch", marks=pytest.mark.node),
    pytest.param("elasticsearch", marks=pytest.mark.elasticsearch),
    pytest.param("solr", marks=pytest.mark.solr),
]


@pytest.fixture(scope="module", params=SERVERS)
def store(request):
    if request.param == "solr":
        url, name = request.getfixturevalue("solr"), collection_name()
        yield Store("--solr", url, name)
        delete_collection(url, name)
    elif request.param == "opensearch":
        with unused_index(url := request.getfixturevalue("local_url")) as name:
            yield Store("--es", url, name)
    else:
        with request.getfixturevalue("elastic").trusted() as url, unused_index(url) as name:
            yield Store("--es", url, name)


def store_only(store, *rules):
    """As a call that is killed before it deletes."""
    with store.named.holders() as (holder,):
        holder.change(rules)


def test_what_is_deleted_now_is_what_is_skipped_later(store):
    gone, kept = ([url for case in CASES for url in getattr(case, k)] for k in ("gone", "kept"))
    assert store.load(*gone, *kept, index_shards=2).indexed == len(gone) + len(kept)
    counts = [find_covered(store.named, [case.rule]).documents for case in CASES]
    assert counts == [len(case.gone) for case in CASES]

    assert take_down(store.named, [case.rule for case in CASES]) == (len(gone), 0)
    assert set(store.urls()) & {*gone, *kept} == set(kept)
    again = store.load(*gone, *kept)
    assert (again.indexed, again.skipped) == (len(kept), {"removed": len(gone)})


def test_more_pages_than_a_request_takes_and_pages_without_a_host_field(store):
    sink = store.sink()
    write_all(sink, (page(n, url=f"http://many.org/{n}") for n in range(1100)))
    assert take_down(store.named, [Rule("host", "many.org")]) == (1100, 0)
    assert store.urls("many.org") == []


def test_a_load_leaves_no_page_of_a_rule_that_came_meanwhile(store):
    sink = store.sink()
    with sink.open("shard", Tally()) as write:
        assert take_down(store.named, [Rule("host", "during.org")]) == (0, 0)
        write(*pages_at("http://during.org/1"))
    assert find_covered(store.named, [Rule("host", "during.org")]).documents == 0
    assert write_all(sink, pages_at("http://during.org/2")).skipped == {"removed": 1}

    write_all(sink, pages_at("http://late.org/"))
    store_only(store, Rule("host", "late.org"))
    sink.finish(False)
    assert store.urls("late.org") == []


def test_a_killed_call_is_finished_by_the_next_or_by_a_load(store):
    store.load("http://killed.org/1", "http://killed.org/2")
    first, second = (Rule("url", f"killed.org/{n}", "2020-01-01T00:00:00Z", "Why") for n in (1, 2))
    store_only(store, first, second)
    assert take_down(store.named, [Rule("url", first.value)]) == (1, 0)
    assert rules_to_lift(store.named, [first]) == ([first], [])
    store.load()
    assert store.urls("killed.org") == []


def test_calls_at_once_lose_no_rule(store):
    store.sink()
    rules = [
        Rule("host", f"race{n}.org") for n in range(2 if store.is_solr else 6)
    ]  # Solr reloads.
    store_only(store, Rule("host", "race-lifted.org"))
    with ThreadPoolExecutor(7) as threads:
        lifting = threads.submit(lift, store.named, [Rule("host", "race-lifted.org")])
        list(threads.map(lambda rule: store_only(store, rule), rules))
        lifting.result()
    assert [one for one in store.rules() if "race" in one] == [rule.value for rule in rules]


def test_thousands_of_rules(store):
    store.load("http://bulk7.org/page/7", "http://bulk2999.org/page/2999", "http://bulk7.org/")
    rules = [Rule("url", f"bulk{n}.org/page/{n}", reason=f"Request {n}") for n in range(3000)]
    store_only(store, *rules)
    try:
        assert store.sink().takedowns().names >= Takedowns(rules).names
        assert find_covered(store.named, rules[:120] + rules[-1:]).documents == 2
    finally:
        lift(store.named, rules)
    assert not any("bulk" in one for one in store.rules())


def test_a_lift_names_the_wider_rule(store):
    store.sink()
    narrow, wide = Rule("url", "wide.org/a"), Rule("host", "wide.org")
    store_only(store, narrow, wide)
    assert rules_to_lift(store.named, [narrow]) == ([narrow], [wide])
    with pytest.raises(SetupError, match=r"no rule for the url .* under the rule for the host"):
        rules_to_lift(store.named, [Rule("url", "wide.org/b")])


def test_the_command_from_a_dry_run_to_a_lift(store, warcdex, tmp_path):
    def remove(*arguments, answer=None):
        ours, theirs = pty.openpty()
        os.write(ours, f"{answer}\n".encode())
        try:
            way_in = {"stdin": theirs} if answer else {"input": ""}
            return warcdex("remove", *store.flags, *arguments, **way_in)
        finally:
            os.close(ours)
            os.close(theirs)

    crawl = archives.write_crawl(tmp_path / "crawl", files=1, pages=2)
    store.load("http://example.org/0", "http://example.org/\x1b[2J")
    dry = remove("--host", "example.org", "--dry-run")
    assert dry.stdout.startswith("Found 2 documents"), dry.stderr
    assert "\x1b" not in dry.stdout
    refused = remove("--host", "example.org", answer="n")
    assert (refused.returncode, "[y/N]" in refused.stderr) == (1, True)
    assert len(store.urls("example.org")) == 2
    assert "example.org" not in store.rules()

    done = json.loads(remove("--url", "example.org/0", "--reason", "Asked", "--json").stdout)
    assert (done["documents"], done["deleted"]) == (1, 1)
    assert "url     example.org/0  Asked" in remove("--list").stdout
    run = warcdex(
        "index", crawl, *store.flags, "--workers", 1, "--run-dir", tmp_path / "r", "--json"
    )
    assert (run.returncode, json.loads(run.stdout)["skipped"]) == (0, {"removed": 1}), run.stderr

    assert "run their load again" in remove("--lift", "--url", "https://example.org/0").stdout
    assert store.load("http://example.org/0").indexed == 1
