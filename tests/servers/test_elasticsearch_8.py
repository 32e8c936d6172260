"""The release before the one on which the other tests of Elasticsearch run."""

from indexer.document.languages import FIELD_LANGUAGES
from indexer.search.api import search_index
from tests.pages import client_for, count, load, page, settings_of


def test_the_template_loading_and_search_work(warcdex, elastic_8):
    pages = [page(lang, "2026", lang) for lang in FIELD_LANGUAGES]
    pages.append(page("disk", "Eine Festplatte im Café", "de"))
    with elastic_8.trusted() as url:
        client = client_for(url)
        assert client.info()["version"]["number"].startswith("8.")
        assert warcdex("template", "install", "--es", url, "--index", "theirs-*").returncode == 0
        client.indices.create(index="theirs-1")
        for index in ("theirs-1", "ours"):
            assert load(url, index, pages).indexed == count(url, index) == len(pages)
            assert "refresh_interval" not in settings_of(url, index)
            assert search_index("2026", es=url, index=index).total == len(FIELD_LANGUAGES)
            (hit,) = search_index("Festplatten", es=url, index=index).hits
            assert hit.url == "https://example.org/disk"
