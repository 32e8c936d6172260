"""An administrator's templates hold, together with our mapping."""

import json
from contextlib import closing

import pytest

from indexer.search.api import search_index
from indexer.servers.elasticsearch.cluster_templates import SHIELD_PREFIX, flat_settings
from indexer.servers.elasticsearch.connection import Server
from indexer.servers.elasticsearch.installing import install_template
from indexer.servers.elasticsearch.security import Security
from indexer.servers.elasticsearch.template import build_template
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from tests.pages import client_for, count, load, page, prepared_sink, settings_of, write_all
from tests.stored.release import first_template

STORAGE = {"index.number_of_shards": "3", "index.codec": "best_compression"}
SERVING = {"index.number_of_replicas": "2", "index.refresh_interval": "30s"}
REST = {"settings": SERVING, "aliases": {"{index}-read": {}}}
# It would take the languages' fields too.
ANY_TEXT = {"strings": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}
MAPPING = {"dynamic_templates": [ANY_TEXT], "properties": {"team": {"type": "keyword"}}}
GERMAN = page(1, "Die Festplatten", "de")


class Administrator:
    """Has templates for the names that begin with `stem`."""

    def __init__(self, url, stem):
        self.url, self.client, self.stem = url, client_for(url), stem
        self.pattern, self.index = f"{stem}*", f"{stem}-1"

    def composable(self, priority=None, template=None, pattern=None):
        self.component(STORAGE)
        self.client.indices.put_index_template(
            name=self.stem,
            index_patterns=[pattern or self.pattern],
            priority=priority,
            composed_of=[self.stem],
            template=REST if template is None else template,
        )

    def component(self, settings):
        template = {"settings": settings, "mappings": MAPPING}
        self.client.cluster.put_component_template(name=self.stem, template=template)

    def legacy(self):
        lower = {"settings": STORAGE | {"index.refresh_interval": "7s"}, "mappings": MAPPING}
        for name, order, body in (("a", 2, REST), ("b", 1, lower)):
            body = body | {"index_patterns": [self.pattern], "order": order}
            self.client.perform_request(
                "PUT",
                f"/_template/{self.stem}-{name}",
                body=body,
                headers={"content-type": "application/json"},
            )

    def put(self, kind):
        self.legacy() if kind == "legacy" else self.composable(kind)

    def settings(self):
        return flat_settings(settings_of(self.url, self.index))

    def assert_both_hold(self):
        assert self.settings().items() >= (STORAGE | SERVING).items()
        found = self.client.indices.get(index=self.index)[self.index]
        assert list(found["aliases"]) == [f"{self.index}-read"]
        assert found["mappings"]["properties"]["team"] == {"type": "keyword"}
        assert ANY_TEXT in found["mappings"]["dynamic_templates"]
        assert count(self.url, self.index, {"match": {"body_lang.de": "Festplatte"}}) == 1

    def close(self):
        client = self.client.options(ignore_status=404)
        client.indices.delete(index=self.pattern)
        for name in (self.stem, f"warcdex-{self.stem}*"):
            client.indices.delete_index_template(name=name)
        client.cluster.delete_component_template(name=self.stem)
        client.perform_request("DELETE", f"/_template/{self.pattern}")


@pytest.fixture
def admin(es_url, index_name):
    with closing(Administrator(es_url, index_name)) as administrator:
        yield administrator


def load_in_batches(url, index, **options):
    sink = prepared_sink(url, index, **options)
    write_all(sink, [GERMAN])
    sink.finish(False)
    return sink


def leave_the_releases_template(admin):
    body = first_template() | {"index_patterns": [admin.index]}
    assert body["priority"] == 500
    admin.client.indices.put_index_template(name=f"warcdex-{admin.index}", body=body)


@pytest.mark.parametrize(
    ("kind", "ours"),
    [
        (None, "none"),
        ("legacy", "none"),
        (100, "the release's"),
        (900, "the release's"),
        ("legacy", "the release's"),
        (None, "installed earlier"),
        (900, "installed earlier"),
    ],
)
def test_theirs_holds_while_loading_and_after_finalizing(admin, kind, ours):
    if ours == "installed earlier":
        install_template(admin.client, build_template(admin.pattern))
    admin.put(kind)
    if ours == "the release's":
        leave_the_releases_template(admin)
    sink = load_in_batches(admin.url, admin.index)
    admin.assert_both_hold()
    sink.finalize(replicas=None, force_merge=False, alias=None)
    admin.assert_both_hold()


def test_the_releases_template_has_no_say_in_the_analyzers(admin):
    leave_the_releases_template(admin)
    mappings = []
    for index in (admin.index, f"{admin.stem}-2"):
        load(admin.url, index, [page(lang, "Text", lang) for lang in ("en", "ja", "pl", "vi")])
        mappings.append(admin.client.indices.get_mapping(index=index)[index]["mappings"])
    assert mappings[0]["properties"] == mappings[1]["properties"]
    found, wanted = (settings_of(admin.url, f"{admin.stem}-{n}")["analysis"] for n in (1, 2))
    assert all(found[kind].items() >= wanted[kind].items() for kind in wanted)
    assert not admin.client.indices.exists_index_template(name=f"{SHIELD_PREFIX}*")


@pytest.mark.parametrize("kind", [None, 900, "legacy"])
def test_an_installed_template_hands_theirs_on_to_the_owners_own_index(admin, kind):
    admin.put(kind)
    install_template(admin.client, build_template(admin.pattern))
    admin.client.indices.create(index=admin.index)
    load(admin.url, admin.index, [GERMAN])
    admin.assert_both_hold()


def test_show_prints_what_install_sends(warcdex, admin):
    admin.composable(900)
    shown = warcdex("template", "show", "--es", admin.url, "--index", admin.pattern)
    body = json.loads(shown.stdout)
    admin.client.indices.put_index_template(name=f"warcdex-{admin.stem}", body=body)
    admin.client.indices.create(index=admin.index)
    load(admin.url, admin.index, [GERMAN])
    admin.assert_both_hold()


def test_what_theirs_has_changed_or_given_up_since_we_copied_it(admin):
    admin.composable(100)
    install_template(admin.client, build_template(admin.pattern))
    admin.composable(100, {"settings": {"index.refresh_interval": "9s"}})
    admin.component({"index.number_of_shards": 2})
    load(admin.url, admin.index, [GERMAN])
    settings = admin.settings()
    assert (settings["index.number_of_shards"], settings["index.refresh_interval"]) == ("2", "9s")
    assert settings["index.number_of_replicas"] == "0"
    assert "index.codec" not in settings
    assert admin.client.indices.get(index=admin.index)[admin.index]["aliases"] == {}

    admin.client.indices.create(index=(own := f"{admin.stem}-own"))
    assert settings_of(admin.url, own)["number_of_shards"] == "2"


def test_a_template_that_is_deleted_takes_our_copy_with_it(admin):
    admin.composable(100)
    install_template(admin.client, build_template(admin.pattern))
    admin.client.indices.delete_index_template(name=admin.stem)
    load_in_batches(admin.url, admin.index)
    settings = admin.settings()
    assert (settings["index.number_of_shards"], settings["index.refresh_interval"]) == ("1", "-1")
    assert search_index("Festplatte", es=admin.url, index=admin.index).total == 1


def test_the_users_own_choices_win(admin):
    admin.composable(100)
    edited = build_template(admin.pattern)
    edited["template"]["settings"]["index.refresh_interval"] = "11s"
    edited["template"]["mappings"]["properties"]["shelf"] = {"type": "long"}
    admin.client.indices.put_index_template(name=f"warcdex-{admin.stem}", body=edited)
    sink = load_in_batches(admin.url, admin.index, index_shards=2)
    sink.finalize(replicas=0, force_merge=False, alias=None)
    wanted = {"number_of_shards": "2", "number_of_replicas": "0", "refresh_interval": "11s"}
    assert settings_of(admin.url, admin.index).items() >= wanted.items()
    assert admin.settings()["index.codec"] == "best_compression"
    assert "shelf" in str(admin.client.indices.get_mapping(index=admin.index))


@pytest.mark.parametrize(
    "settings",
    [
        {"index.number_of_replicas": "1", "index.refresh_interval": "-1"},
        {"index.auto_expand_replicas": "0-2", "index.highlight.max_analyzed_offset": "5000"},
    ],
)
def test_a_choice_that_looks_like_ours_or_like_none_holds(admin, settings):
    admin.composable(template={"settings": settings})
    load(admin.url, admin.index, [GERMAN])
    assert admin.settings().items() >= settings.items()


@pytest.mark.parametrize("privileges", [[], ["monitor"]])
def test_theirs_holds_for_an_account_that_may_not_change_templates(elastic, privileges):
    indices = [{"names": ["limited*"], "privileges": ["manage", "index", "read"]}]
    role = {"cluster": privileges, "indices": indices}
    key = elastic.client.security.create_api_key(name="test", role_descriptors={"role": role})
    with elastic.trusted() as url, closing(Administrator(url, "limited")) as admin:
        admin.composable(100)
        if privileges:
            leave_the_releases_template(admin)
        server = Server.at(elastic.url, Security(api_key=key["encoded"]))
        sink = ElasticsearchSink(server, admin.index)
        sink.prepare()
        write_all(sink, [GERMAN])
        sink.finish(True)
        admin.assert_both_hold()


def test_installing_names_a_template_for_some_of_the_names(admin, caplog):
    admin.composable(100, pattern=f"{admin.stem}-de-*")
    install_template(admin.client, build_template(f"{admin.stem}-fr-*"))
    assert not caplog.text
    install_template(admin.client, build_template(admin.pattern))
    assert f"template '{admin.stem}' is for some of the names" in caplog.text
    admin.index = f"{admin.stem}-de-1"
    load(admin.url, admin.index, [GERMAN])
    admin.assert_both_hold()
