"""An index that a release has made is migrated."""

import json

import pytest

from indexer import search_index
from tests.migrating import contents, is_switch, kill_migration
from tests.pages import client_for
from tests.stored.release import PAGES, progress
from tests.vectors import use_compass

pytestmark = pytest.mark.node


def test_signals_vectors_and_the_run_folder_outlast_a_kill(release, url, monkeypatch):
    def printed(*arguments):
        return json.loads(release.run(*arguments, "--index", "vectors", "--json").stdout)

    def titles(query, **options):
        return [hit.title for hit in search_index(query, es=url, index="vectors", **options).hits]

    # The release has stored its pages with side files in another index.
    client_for(url).reindex(source={"index": "dot"}, dest={"index": "vectors"})
    before = contents(url, "vectors")
    kill_migration(url, "vectors", is_switch)
    migration = printed("migrate")
    assert (migration["outcome"], migration["documents"]) == ("migrated", len(PAGES) + 2)
    assert contents(url, "vectors") == before

    use_compass(monkeypatch)
    assert titles("north", mode="semantic") == ["at-10", "at-80"]
    assert len(titles("lantern")) == len(PAGES)
    assert progress(release.again("vectors")) == (1, 0, 0)
    assert printed("finalize")["verified"]
