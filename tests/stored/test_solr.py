"""The collection of each release, restored from Solr's own backup of it."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from xml.etree.ElementTree import SubElement

import pytest
import urllib3

from indexer import search_index
from indexer.common.errors import SetupError, SinkError
from indexer.search.holdings.api import open_holdings
from indexer.search.holdings.payloads import Places, read_payload
from indexer.servers.removal.api import take_down
from indexer.servers.removal.typed import typed_rule
from indexer.servers.solr.schema import build_schema
from indexer.servers.solr.server import SolrServer
from indexer.sinks.solr.sink import SolrSink
from indexer.sinks.upkeep import Signals, Wanted
from tests.pages import page
from tests.search.archive import check_without_later_fields
from tests.servers.removal.stores import Store
from tests.solr import (
    Solr,
    ask,
    collection_name,
    delete_collection,
    load_solr,
    prepared_solr_sink,
    stored_documents,
)
from tests.stored.release import FURTHER, PAGES, ids_of, progress
from tests.vectors import use_compass
from tests.waiting import eventually

pytestmark = pytest.mark.solr


def restore(server, release, name):
    shutil.copytree(release.folder / "solr-backup", server.home / name / "solr-backup")
    place = {"name": "solr-backup", "location": server.home / name, "collection.configName": name}
    ask(server.url, "admin/collections", action="RESTORE", collection=name, **place)
    # Solr answers before the collection does.
    eventually(lambda: b"doc-0" in urllib3.request("GET", f"{server.url}/{name}/select?q=*:*").data)


@pytest.fixture
def restored(release, solr_server):
    server, name = solr_server, collection_name()
    restore(server, release, name)
    release.servers["solr"] = server.url
    yield server.url, name
    delete_collection(server.url, name)


def titles(url, name, query, **options):
    return [hit.title for hit in search_index(query, solr=url, index=name, **options).hits]


def test_a_collection_is_searched_resumed_and_takes_further_pages(release, restored, monkeypatch):
    url, name = restored
    use_compass(monkeypatch)
    assert titles(url, name, "Festplatte") == ["Page 5"]
    check_without_later_fields({"solr": url, "index": name}, len(PAGES) + 2)
    assert progress(release.again("solr", release.further_archive(), "--index", name)) == (4, 1, 1)
    assert ids_of(stored_documents(url, name)) == ["at-10", "at-80", *PAGES, FURTHER]
    assert titles(url, name, "north", mode="semantic") == ["at-10", "at-80"]


def test_a_collection_and_an_alias_of_several_take_rules(restored, collection):
    url, name = restored
    old, new, both = (Store("--solr", url, one) for one in (name, collection, f"{name}-both"))
    new.load(*(addresses := old.urls()))
    ask(
        url,
        "admin/collections",
        action="CREATEALIAS",
        name=both.name,
        collections=f"{name},{collection}",
    )
    try:
        rule = typed_rule("url", addresses[-1])
        assert take_down(both.named, [rule]) == (2, 0)
    finally:
        ask(url, "admin/collections", action="DELETEALIAS", name=both.name)
    assert old.rules() == new.rules() == [rule.value]
    assert old.urls() == addresses[:-1]
    assert old.load(addresses[-1]).skipped == {"removed": 1}


def schema_of(url, name):
    return ask(url, f"{name}/schema")["schema"]


def test_batches_that_start_together_add_the_later_fields_and_keep_the_rest(restored):
    url, name = restored
    before, later = schema_of(url, name), {"truncated": True, "duplicate_group": "g"}

    def batch(number):
        return load_solr(url, name, [page(number, **later)]).indexed

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(batch, range(4))) == 4
    assert ask(url, f"{name}/select", q="truncated:true")["response"]["numFound"] == 4
    assert 3 in [hit.copies for hit in search_index("text", solr=url, index=name).hits]
    after = schema_of(url, name)
    for kind in ("fields", "fieldTypes", "copyFields"):
        assert [part for part in before[kind] if part not in after[kind]] == []
    assert titles(url, name, "Festplatte") == ["Page 5"]


def test_further_fields_need_only_their_place_in_the_schema(restored, monkeypatch):
    url, name = restored

    def with_motto(identity, with_extras):
        later = build_schema(identity, with_extras)
        for kind, field in {"domains": "site", "text_pl": "motto"}.items():
            copied = deepcopy(later.find(f"fieldType[@name='{kind}']"))
            copied.set("name", field)
            later.append(copied)
            SubElement(later, "field", name=field, type=field)
        SubElement(later, "copyField", source="warc_target_hostname", dest="site")
        return later

    monkeypatch.setattr("indexer.servers.solr.collection.build_schema", with_motto)
    for _ in range(2):
        prepared_solr_sink(url, name)
    document = {"uuid": "1", "motto": "Ulicami", "warc_target_hostname": "www.example.org"}
    ask(url, f"{name}/update", [document], commit="true")
    for query in ("motto:ulica", "site:example.org"):
        assert ask(url, f"{name}/select", q=query)["response"]["numFound"] == 1, query


def test_the_owners_field_of_a_later_name_must_fit(restored):
    url, name = restored
    prepared_solr_sink(url, name)
    ask(url, f"{name}/schema", {"replace-field": {"name": "truncated", "type": "long"}})
    with pytest.raises(SetupError, match="truncated is a LongPointField, and must be a BoolField"):
        prepared_solr_sink(url, name)
    assert titles(url, name, "Festplatte") == ["Page 5"]


def test_an_account_that_may_not_add_them_is_told_what_it_takes(release, request):
    server = Solr()
    request.addfinalizer(server.discard)
    restore(server.start(), release, "crawl")
    server.require_accounts({"loader": ["read", "schema-read", "update"], "admin": ["all"]})
    loader, admin = (server.url.replace("//", f"//{user}:secret@") for user in ("loader", "admin"))
    with pytest.raises(SetupError, match=r"truncated.*once with an account that has `schema-edit`"):
        prepared_solr_sink(loader, "crawl")
    prepared_solr_sink(admin, "crawl")
    assert load_solr(loader, "crawl", [page(1, truncated=True)]).indexed == 1


def test_upkeep_needs_none_of_the_later_fields(restored):
    url, name = restored
    sink = SolrSink(SolrServer.at(url), name)
    sink.attach()
    before = next(one for one in stored_documents(url, name) if "warc_date" in one)
    asked = Wanted("", before["warc_target_uri"], before["warc_date"], "sha1:AA", "")
    assert sink.upkeep.set_signals([Signals(before["uuid"], None, 3, 0.5, ["zebra"])]) == 1
    sink.upkeep.refresh()
    (original,) = sink.upkeep.originals([asked])
    assert original.flat() == before | {"spam_rank": 3, "page_rank": 0.5, "anchor_texts": ["zebra"]}

    delete_collection(url, name)
    with pytest.raises(SinkError, match="was deleted during the run"):
        sink.upkeep.delete([before["uuid"]], [before["source_file"]])


def test_captures_are_listed_and_read(release, restored):
    with open_holdings((), *restored, None) as holdings:
        (captured,) = holdings.captures("example.org/1")
        document = holdings.find(captured.uuid)
        places = Places(moved=(str(release.folder),))
        assert b"<title>Page 1<" in read_payload(holdings, document, places).body
