"""The collection of each release, restored from Solr's own backup of it."""

import shutil

import pytest

from indexer import search_index
from tests.kafka import wait_until
from tests.solr import ask, collection_name, delete_collection, started_solr, stored_documents
from tests.stored.release import FURTHER, PAGES, ids_of, progress
from tests.vectors import use_compass

pytestmark = pytest.mark.slow


def restore(server, release, name):
    shutil.copytree(release.folder / "solr-backup", server.home / name / "solr-backup")
    place = {"name": "solr-backup", "location": server.home / name, "collection.configName": name}
    ask(server.url, "admin/collections", action="RESTORE", collection=name, **place)
    wait_until(lambda: stored_documents(server.url, name))


@pytest.fixture
def restored(release, pytestconfig):
    server, name = started_solr(pytestconfig), collection_name()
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
    assert progress(release.again("solr", release.further_archive(), "--index", name)) == (4, 1, 1)
    assert ids_of(stored_documents(url, name)) == ["at-10", "at-80", *PAGES, FURTHER]
    assert titles(url, name, "north", mode="semantic") == ["at-10", "at-80"]
