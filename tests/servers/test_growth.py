"""An index from an earlier warcdex gets the fields that it lacks."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer import search_index
from indexer.common.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.connection import Server
from indexer.servers.elasticsearch.installing import install_template
from indexer.servers.elasticsearch.mapping import field_types, stamp
from indexer.servers.elasticsearch.security import Security
from indexer.servers.elasticsearch.template import build_template
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from tests.pages import client_for, count, load, page, prepared_sink, settings_of
from tests.stored.release import first_template

TRUNCATED = {"term": {"truncated": True}}


def mapping_of(url, index):
    return client_for(url).indices.get_mapping(index=index)[index]["mappings"]


@pytest.fixture
def old_index(es_url, index_name):
    client = client_for(es_url)
    client.indices.create(index=index_name, body=first_template()["template"])
    client.index(index=index_name, document=page("old", "Old mills.").fields(), refresh=True)
    return index_name


@pytest.mark.parametrize("style", FieldStyle)
def test_it_takes_the_later_fields_and_keeps_its_stamp_and_analyzers(es_url, index_name, style):
    client_for(es_url).indices.create(index=index_name, body=first_template(style)["template"])
    before = stamp(mapping_of(es_url, index_name)), settings_of(es_url, index_name)
    load(es_url, index_name, [page(1, "Mills.", truncated=True), page(2, "Mills.")], style=style)
    assert count(es_url, index_name, TRUNCATED) == 1
    assert search_index("mill", es=es_url, index=index_name).total == 2
    after = mapping_of(es_url, index_name)
    assert (stamp(after), settings_of(es_url, index_name)) == before
    assert stamp(after)["format_version"] == 1
    current = field_types(build_template(style=style)["template"]["mappings"])
    assert dict(current.items() - field_types(after).items()) == {"written_forms": "text"}


def test_batches_that_start_together_all_find_the_fields_there(es_url, old_index):
    def batch(number):
        return load(es_url, old_index, [page(number, truncated=True)]).indexed

    with ThreadPoolExecutor(6) as threads:
        assert sum(threads.map(batch, range(6))) == count(es_url, old_index, TRUNCATED) == 6


def test_further_fields_need_only_their_place_in_the_template(es_url, old_index, monkeypatch):
    later = build_template()
    mapping, analysis = later["template"]["mappings"], later["template"]["settings"]["analysis"]
    analysis["analyzer"]["welsh_text"] = {"type": "whitespace"}
    welsh = {"type": "text", "analyzer": "welsh_text", "search_analyzer": "simple"}
    mapping["dynamic_templates"].append({"lang_cy": {"path_match": "*_lang.cy", "mapping": welsh}})
    fields = mapping["properties"]
    fields |= {"motto": {"type": "text", "analyzer": "english_text"}, "poem": welsh}
    fields["summary_lang"] = {"type": "object", "dynamic": True}
    fields["warc_target_path"]["fields"]["short"] = {"type": "keyword"}
    fields["entities"]["properties"]["score"] = {"type": "float"}
    monkeypatch.setattr("indexer.servers.elasticsearch.index.build_template", lambda **_: later)

    for _ in range(2):
        prepared_sink(es_url, old_index)
    document = {"motto": "boats", "poem": "Afon", "warc_target_path": "/a/b"}
    document |= {"summary_lang.de": "Festplatten", "title_lang.cy": "Melin"}
    document["entities"] = [{"text": "Ada", "type": "PERSON", "score": 0.5}]
    client_for(es_url).index(index=old_index, document=document, refresh=True)
    for field, word in {
        "motto": "boat",
        "poem": "afon",
        "summary_lang.de": "Festplatte",
        "title_lang.cy": "melin",
        "entities.score": 0.5,
        "body_lang.en": "mill",
        **{f"warc_target_path.{part}": "/a/b" for part in ("short", "raw")},
    }.items():
        assert count(es_url, old_index, {"match": {field: word}}) == 1, field
    rules = mapping_of(es_url, old_index)["dynamic_templates"]
    first = first_template()["template"]["mappings"]["dynamic_templates"]
    assert list(map(list, rules)) == [*map(list, first), ["lang_cy"]]


def test_the_owners_field_of_a_later_name_is_used_if_it_fits(es_url, old_index):
    own = {"truncated": {"type": "boolean", "doc_values": False}}
    client_for(es_url).indices.put_mapping(index=old_index, properties=own)
    load(es_url, old_index, [page(1, truncated=True)])
    assert count(es_url, old_index, TRUNCATED) == 1
    assert mapping_of(es_url, old_index)["properties"]["truncated"] == own["truncated"]


def test_the_owners_field_of_another_type_is_named_and_the_index_still_searched(es_url, old_index):
    own = {"truncated": {"type": "long"}}
    client_for(es_url).indices.put_mapping(index=old_index, properties=own)
    with pytest.raises(SetupError, match="truncated is long, and must be boolean"):
        prepared_sink(es_url, old_index)
    assert search_index("mill", es=es_url, index=old_index).total == 1


def test_a_write_protected_index_is_named_as_such(es_url, old_index):
    client = client_for(es_url)
    client.indices.put_settings(index=old_index, settings={"index.blocks.read_only": True})
    try:
        with pytest.raises(SetupError, match=r"lacks fields .*truncated.*read-only"):
            prepared_sink(es_url, old_index)
    finally:
        client.indices.put_settings(index=old_index, settings={"index.blocks.read_only": False})


def test_old_and_new_indexes_are_searched_together(es_url, old_index):
    load(es_url, f"{old_index}-new", [page(1, "New mills.", truncated=True)])
    assert search_index("mill", es=es_url, index=f"{old_index}*").total == 2
    client_for(es_url).indices.delete(index=f"{old_index}-new")


def test_an_old_template_keeps_its_owners_settings_until_it_is_installed_anew(es_url, index_name):
    client, name = client_for(es_url), f"warcdex-{index_name}"
    old = first_template() | {"index_patterns": [index_name]}
    old["template"]["settings"]["index.number_of_shards"] = 2
    client.indices.put_index_template(name=name, body=old)
    load(es_url, index_name, [page(1, truncated=True)])
    assert count(es_url, index_name, TRUNCATED) == 1
    assert stamp(mapping_of(es_url, index_name))["format_version"] == 2
    assert settings_of(es_url, index_name)["number_of_shards"] == "2"

    newer = build_template(index_name)
    stamp(newer)["format_version"] += 1
    assert install_template(client, newer) == name
    with pytest.raises(SetupError, match=r"format version 3.*Upgrade warcdex"):
        install_template(client, build_template(index_name))


def test_an_account_that_may_not_add_them_is_told_what_it_takes(elastic):
    index, admin = "crawl-first-format", elastic.client
    admin.indices.create(index=index, body=first_template()["template"])
    role = {"indices": [{"names": [index], "privileges": ["read", "view_index_metadata"]}]}
    key = admin.security.create_api_key(name="test", role_descriptors={"role": role})

    def prepare(url, **security):
        server = Server.at(url, Security(ca_file=elastic.ca_file, **security))
        ElasticsearchSink(server, index).prepare()

    with pytest.raises(SetupError, match=r" truncated\).*once with an account that has `manage`"):
        prepare(elastic.url, api_key=key["encoded"])
    prepare(elastic.admin_url)
    prepare(elastic.url, api_key=key["encoded"])
