"""What only Elasticsearch and OpenSearch have: migrations, moving aliases, versions, a mapping."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer import migrate_index
from indexer.common.takedowns import Rule
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Tally
from indexer.servers.elasticsearch.takedown_log import LOG_FIELD
from indexer.servers.removal.api import lift, take_down
from tests.migrating import create_old, is_switch, kill_migration
from tests.pages import client_for
from tests.proxy import FORBIDDEN, proxy
from tests.servers.removal.stores import Store, pages_at
from tests.waiting import eventually

A, B, C = (f"http://{name}.org/" for name in "abc")
LANGS = ["ar", "da", "de", "el", "en", "es", "fi", "fr", "hu", "it", "nl", "pt", "ru", "sv", "tr"]


def host(name):
    return [Rule("host", f"{name}.org")]


def test_a_migration_keeps_rules_from_before_and_from_its_last_moment(es_url, index_name, caplog):
    caplog.set_level(logging.INFO)
    store = Store("--es", es_url, index_name)
    create_old(es_url, index_name)
    store.load(A, B, C)
    assert take_down(store.named, host("a")) == (1, 0)
    kill_migration(es_url, index_name, is_switch)
    with ThreadPoolExecutor(1) as thread:
        removal = thread.submit(take_down, store.named, host("b"))
        eventually(lambda: "Waiting for the last steps" in caplog.text)
        assert migrate_index(index_name, es=es_url).documents == 1
        assert removal.result()[1] == 0
    assert "begins anew" not in caplog.text
    assert (store.urls(), store.rules()) == ([C], ["a.org", "b.org"])
    assert store.load(A, B, C).skipped == {"removed": 2}


def test_an_alias_takes_its_rules_along_and_gives_them_to_each_index(es_url, index_name):
    old, new, alias = (Store("--es", es_url, f"{index_name}-{end}") for end in ("1", "2", "live"))
    client, style = client_for(es_url), {"style": FieldStyle.UNDERSCORE, "id_from": "url"}
    for store in (old, new):
        store.load(A, B, C, **style)
    client.indices.put_alias(index=old.name, name=alias.name)
    assert take_down(alias.named, host("a")) == (1, 0)

    at_switch = []

    def watch(request):
        if request.path.startswith("/_aliases"):
            at_switch.append(new.urls())

    with proxy(es_url, watch) as address:
        sink = new._replace(url=address).sink(**style)
        sink.finalize(replicas=0, force_merge=False, alias=alias.name)
    assert (at_switch, new.rules()) == ([[B, C]], ["a.org"])

    client.indices.put_alias(index=old.name, name=alias.name)
    assert take_down(alias.named, host("b")) == (2, 0)
    assert old.rules() == new.rules() == ["a.org", "b.org"]
    # The server still knows the version of the deleted capture.
    lift(alias.named, host("b"))
    assert new.load(A, B, **style).indexed == 1
    assert (new.urls(), old.rules()) == ([B, C], ["a.org"])


def test_more_calls_than_an_index_may_have_fields(es_url, index_name):
    store, client = Store("--es", es_url, index_name), client_for(es_url)
    sink = store.sink()
    take_down(store.named, host("a"))
    (found,) = client.indices.get_mapping(index=index_name).values()
    entry = found["mappings"]["properties"][LOG_FIELD]["properties"]["1"]
    client.indices.put_settings(index=index_name, settings={"mapping.total_fields.limit": 1200})
    further = {str(number): entry for number in range(2, 1100)}
    client.indices.put_mapping(index=index_name, properties={LOG_FIELD: {"properties": further}})
    take_down(store.named, host("b"))
    sink.finish(True)  # It writes `_meta`.

    with sink.open("shard", tally := Tally()) as write:
        for document, lang in zip(pages_at(*(f"{C}{n}" for n in range(30))), LANGS, strict=False):
            document.lang, document.title, document.headings = lang, "Title", ["Heading"]
            write(document)
    assert (tally.failures, store.rules()) == ([], ["a.org", "b.org"])
    assert len(store.urls()) == client.count(index=index_name, q="title")["count"] == len(LANGS)


@pytest.mark.node
def test_an_account_that_may_not_read_skips_pages_and_is_told_what_it_cannot_delete(
    local_url, index_name, caplog
):
    store = Store("--es", local_url, index_name)
    store.load(A)
    take_down(store.named, host("a"))
    with proxy(local_url, lambda request: FORBIDDEN if "_search" in request.path else None) as url:
        writer = store._replace(url=url)
        assert writer.load(A, C).skipped == {"removed": 1}
        assert not any(record.levelno > logging.INFO for record in caplog.records)
        with writer.sink().open("shard", Tally()) as write:
            take_down(store.named, host("b"))
            write(*pages_at(B))
    assert "Repeat that `warcdex remove`" in caplog.text
