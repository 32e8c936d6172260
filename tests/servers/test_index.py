from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.common.errors import SetupError
from indexer.servers.elasticsearch.connection import Server
from indexer.servers.elasticsearch.template import build_template
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from tests.pages import client_for, count, load, page, prepared_sink, settings_of, write_all
from tests.proxy import FORBIDDEN, proxy


def test_a_new_index_is_set_up_for_loading_and_left_searchable(es_url, index_name):
    sink = ElasticsearchSink(Server.at([es_url]), index_name, index_shards=3)
    identity = sink.prepare()
    wanted = {"number_of_shards": "3", "number_of_replicas": "0", "refresh_interval": "-1"}
    assert settings_of(es_url, index_name).items() >= (wanted | {"uuid": identity}).items()
    write_all(sink, [page(1)])
    sink.finish(True)
    assert count(es_url, index_name) == 1
    assert "refresh_interval" not in settings_of(es_url, index_name)


@pytest.mark.parametrize("may_read_templates", [True, False])
def test_refresh_is_off_from_the_start_if_no_template_can_have_chosen_it(
    es_url, index_name, may_read_templates
):
    pausing = []

    def interfere(request):
        if b"refresh_interval" in request.body:
            pausing.append(request.path.removeprefix(f"/{index_name}"))
        return FORBIDDEN if request.path == "/_template" and not may_read_templates else None

    with proxy(es_url, interfere) as url:
        prepared_sink(url, index_name)
    assert pausing == ["" if may_read_templates else "/_settings"]
    assert settings_of(es_url, index_name)["refresh_interval"] == "-1"


def test_a_cluster_that_insists_on_refreshing_is_loaded(local_url, index_name):
    refusal = 400, b'{"error": {"type": "illegal_argument_exception", "reason": "too small"}}'

    def insist(request):
        return refusal if b'refresh_interval":"-1"' in request.body else None

    with proxy(local_url, insist) as url:
        sink = prepared_sink(url, index_name)
        assert "refresh_interval" not in settings_of(url, index_name)
        write_all(sink, [page(1)])
        sink.finish(True)
    assert count(local_url, index_name) == 1


def test_refresh_is_restored_after_a_killed_run(es_url, index_name):
    prepared_sink(es_url, index_name)
    load(es_url, index_name, [])
    assert "refresh_interval" not in settings_of(es_url, index_name)


@pytest.mark.parametrize("created_by", ["warcdex", "owner"])
def test_the_owners_refresh_setting_is_kept(es_url, index_name, created_by):
    client = client_for(es_url)
    if created_by == "warcdex":
        load(es_url, index_name, [])
    else:
        client.indices.create(index=index_name, body=build_template()["template"])
    client.indices.put_settings(index=index_name, settings={"refresh_interval": "-1"})
    load(es_url, index_name, [page(1)])
    assert count(es_url, index_name) == 1
    assert settings_of(es_url, index_name)["refresh_interval"] == "-1"


def test_runs_that_start_together_share_one_index(es_url, index_name):
    sinks = [ElasticsearchSink(Server.at([es_url]), index_name) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ElasticsearchSink.prepare, sinks))) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m["_meta"]["warcdex"].update(format_version=3), "format version 3.*Upgrade"),
        (lambda m: m["_meta"]["warcdex"].update(field_style="underscore"), "field_style 'under"),
        (lambda m: m["_meta"]["warcdex"].update(id_scheme="url"), "Give `id_from=url`"),
        (lambda m: m["properties"].update(page_rank={"type": "byte"}), "page_rank is byte"),
        (lambda m: m["properties"].update(body_lang={"type": "object"}), "body_lang must have"),
        (lambda m: m.update(_source={"enabled": False}), "_source is disabled"),
        (lambda m: m.clear(), "not made by warcdex"),
        (
            lambda m: m.clear() or m.update(properties={"title_lang.en": {"type": "date"}}),
            "title_lang.en is date, and must be text",
        ),
    ],
)
def test_a_conflicting_index_is_refused_and_the_conflict_named(es_url, index_name, change, message):
    client, body = client_for(es_url), build_template()["template"]
    change(body["mappings"])
    client.indices.create(index=index_name, body=body)
    with pytest.raises(SetupError, match=message):
        prepared_sink(es_url, index_name)
    assert not client.indices.exists_index_template(name=f"warcdex-{index_name}")


def test_a_closed_index_is_refused(es_url, index_name):
    load(es_url, index_name, [])
    client_for(es_url).indices.close(index=index_name)
    with pytest.raises(SetupError, match="is closed"):
        prepared_sink(es_url, index_name)


def test_an_alias_leads_to_its_write_index(es_url, index_name):
    client, alias, other = client_for(es_url), f"{index_name}-alias", f"{index_name}-other"
    for name in (index_name, other):
        load(es_url, name, [])
    client.indices.put_alias(index=index_name, name=alias)
    load(es_url, alias, [page(1)])
    client.indices.put_alias(index=other, name=alias)
    with pytest.raises(SetupError, match="stands for 2 indexes"):
        prepared_sink(es_url, alias)
    client.indices.put_alias(index=other, name=alias, is_write_index=True)
    load(es_url, alias, [page(2), page(3)])
    assert (count(es_url, index_name), count(es_url, other)) == (1, 2)
    client.indices.delete(index=other)


@pytest.mark.parametrize("name", ["", "Crawl", "a b", "a,b", "a*", "_all", "..", "a/b", "é" * 128])
def test_an_invalid_name_is_refused_before_any_request(name):
    with pytest.raises(SetupError, match="name"):
        ElasticsearchSink(Server(()), name)
