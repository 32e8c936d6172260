"""`warcdex migrate` brings an index of an earlier format up to date."""

import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count as counter

import pytest
from elasticsearch import ApiError

from indexer import Security, WarcdexError, migrate_index, search_index
from indexer.common.errors import SetupError, SinkError
from indexer.document.document import FORMAT_VERSION
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.mapping import stamp
from indexer.servers.elasticsearch.vectors import VectorField
from indexer.sinks.elasticsearch.bulk import BulkLimits
from tests.archives import only_error
from tests.migrating import (
    contents,
    create_old,
    described,
    indexes_like,
    is_switch,
    kill_migration,
)
from tests.node import unused_index
from tests.pages import client_for, count, load, page, prepared_sink, write_all
from tests.proxy import DROP, proxy
from tests.stored.release import first_template
from tests.vectors import COMPASS, load_vectors, page_at, use_compass
from tests.waiting import eventually

PAGES = 250
"""More than the first step of a copy takes."""

local_only = pytest.mark.usefixtures("local_url")
"""For what does not depend on the kind of server."""


def pages(number=PAGES):
    return [page(n, f"Old mills {n}.", file=f"/crawl/{n % 3}.warc.gz") for n in range(number)]


@pytest.fixture
def old(es_url, index_name):
    create_old(es_url, index_name)
    load(es_url, index_name, pages())
    return index_name


def migrate(url, index, midway=None, **options):
    """`midway` is called once, when some of the pages are copied."""
    waiting = [midway] if midway else []

    def on_progress(progress):
        if waiting and progress.bytes_done:
            waiting.pop()()

    return migrate_index(index, es=url, parallel=1, on_progress=on_progress, **options)


def interrupt():
    raise KeyboardInterrupt


def version_of(url, index):
    return stamp(described(url, index)["mappings"])["format_version"]


@pytest.mark.parametrize("style", FieldStyle)
def test_it_has_the_same_documents_in_what_a_new_index_would_be(es_url, index_name, style):
    documents = [page(1, "Old mills."), page(2, "Alte Mühlen. " * 10_000, "de")]
    create_old(es_url, index_name, style, state="loaded")
    load(es_url, index_name, documents, style=style)
    before = contents(es_url, index_name)
    migration = migrate(es_url, index_name)
    assert (migration.outcome, migration.documents, migration.copied) == ("migrated", 2, 2)
    assert indexes_like(es_url, index_name) == [migration.stored_as]
    assert contents(es_url, index_name) == before
    assert search_index("mill", es=es_url, index=index_name).total == 1

    with unused_index(es_url) as new:
        load(es_url, new, documents, style=style)
        ours, fresh = described(es_url, index_name), described(es_url, new)
    del stamp(ours["mappings"])["identity"], stamp(fresh["mappings"])["kept"]
    assert ours["mappings"] == fresh["mappings"]
    for each in (ours, fresh):
        for name in ("uuid", "creation_date", "provided_name"):
            del each["settings"]["index"][name]
    assert ours["settings"] == fresh["settings"]
    assert migrate(es_url, index_name).outcome == "current"


def test_the_owners_settings_fields_aliases_and_routing_are_kept(es_url, index_name, caplog):
    def edit(body):
        analysis, mapping = body["settings"]["analysis"], body["mappings"]
        analysis["filter"]["boats"] = {"type": "synonym", "synonyms": ["boat, ship"]}
        analysis["analyzer"]["nautical"] = {"tokenizer": "url_words", "filter": ["boats"]}
        # Names that the template has now, and had before.
        analysis["filter"]["english_stop_words"] = {"type": "stop", "stopwords": ["hull"]}
        analysis["analyzer"]["nautical"]["filter"].append("english_stop_words")
        analysis["analyzer"]["polish_text"]["filter"].append("boats")
        fields = mapping["properties"]
        fields["shelf"] = {"type": "keyword"}
        fields["extra"]["properties"] = {"note": {"type": "text", "analyzer": "nautical"}}
        fields["lang"]["fields"] = {"words": {"type": "text"}}
        fields["title_lang"]["properties"] = {"en": {"type": "text", "analyzer": "nautical"}}
        mapping["_meta"]["owner"] = "library"

    settings = {"number_of_shards": 3, "codec": "best_compression", "refresh_interval": "7s"}
    settings |= {"max_result_window": 20_000, "number_of_replicas": 2}
    aliases = {
        f"{index_name}-de": {"filter": {"term": {"lang": "de"}}},
        f"{index_name}-in": {"is_write_index": True, "routing": "a"},
    }
    create_old(es_url, index_name, settings=settings, aliases=aliases, edit=edit)
    load(es_url, index_name, [*pages(400), page("x", title="boat", extra={"note": "boat"})])
    client = client_for(es_url)
    client.index(index=f"{index_name}-in", id="routed", document={"shelf": "A", "lang": "de"})
    client.indices.put_settings(index=index_name, settings={"blocks.write": True})
    before, was = contents(es_url, index_name), described(es_url, index_name)

    migrate_index(f"{index_name}-in", es=es_url)
    now = described(es_url, index_name)
    assert contents(es_url, index_name) == before
    assert now["aliases"] == was["aliases"] | {index_name: {}}
    assert now["mappings"]["_meta"]["owner"] == "library"
    for name in (*settings, "blocks"):
        assert now["settings"]["index"][name] == was["settings"]["index"][name]
    for field, word in {"extra.note": "ship", "title_lang.en": "ship", "lang.words": "de"}.items():
        assert count(es_url, index_name, {"match": {field: word}}) == 1
    tokens = client.indices.analyze(index=index_name, field="extra.note", text="the hull")["tokens"]
    assert [token["token"] for token in tokens] == ["the"]
    assert count(es_url, f"{index_name}-de", {"term": {"shelf": "A"}}) == 1
    assert "Your changes to the analyzers polish_text are not carried over" in caplog.text


@local_only
def test_the_newest_capture_of_an_address_still_wins(es_url, index_name):
    def capture(year):
        return page(year, url="https://example.org/", warc_date=f"{year}-01-01T00:00:00Z")

    create_old(es_url, index_name, id_scheme="url")
    load(es_url, index_name, [capture(2020)], id_from="url")
    migrate(es_url, index_name)
    assert load(es_url, index_name, [capture(2010)], id_from="url").indexed == 0
    assert load(es_url, index_name, [capture(2030)], id_from="url").indexed == 1


@local_only
def test_an_index_that_is_loading_stays_so_until_a_run_ends(es_url, index_name):
    create_old(es_url, index_name, settings={"refresh_interval": -1}, state="loading")
    migrate(es_url, index_name)
    assert described(es_url, index_name)["settings"]["index"]["refresh_interval"] == "-1"
    load(es_url, index_name, [page(1)])
    assert "refresh_interval" not in described(es_url, index_name)["settings"]["index"]


@pytest.mark.processes
def test_signals_and_vectors_are_the_same_after_a_kill(vector_server, vector_index, monkeypatch):
    url, steps = vector_server.url, counter()
    signals = {"spam_rank": 70, "page_rank": 0.5, "anchor_texts": ["a lantern"]}
    create_old(url, vector_index)
    load_vectors(url, vector_index, [page_at(n / 2, n, **signals) for n in range(PAGES)])
    before = contents(url, vector_index)
    kill_migration(url, vector_index, lambda one: "_reindex" in one.path and next(steps) == 2)
    assert (version_of(url, vector_index), count(url, f"{vector_index}*")) == (1, PAGES)

    assert 0 < migrate(url, vector_index).copied < PAGES
    assert contents(url, vector_index) == before
    assert VectorField.of(described(url, vector_index)["mappings"]) == (COMPASS, vector_server.type)
    use_compass(monkeypatch)
    assert search_index("north", es=url, index=vector_index, mode="semantic").hits[0].title == "0"


def test_writes_and_deletions_during_the_copy_arrive(es_url, old):
    client, ids = client_for(es_url), [one.fields()["uuid"] for one in pages()]
    client.indices.put_settings(index=old, settings={"gc_deletes": "0s"})
    client.index(index=old, id="unfiled", document={"lang": "en"})
    client.index(index=old, id="again", version=9, version_type="external", document={"lang": "en"})
    expected = {}

    def write():
        load(es_url, old, [page("new"), page(0, "Rewritten.")])
        for id in (ids[1], ids[-1], "unfiled", "again"):
            client.delete(index=old, id=id)
        again = client.options(ignore_status=409).index
        eventually(
            lambda: (
                again(
                    index=old, id="again", version=1, version_type="external", document={}
                ).meta.status
                == 201
            )
        )
        expected.update(contents(es_url, old))

    def when_all_is_copied(request):
        if "/_block/" in request.path and not expected:
            write()

    with proxy(es_url, when_all_is_copied) as url:
        migrate(url, old, lambda: client.delete(index=old, id=ids[2]))
    assert contents(es_url, old) == expected
    assert len(expected) == PAGES - 1


@local_only
def test_a_run_waits_for_the_switch_and_goes_on_in_the_new_index(es_url, old):
    sent, runs = threading.Semaphore(0), []

    def note_bulks(request):
        if "_bulk" in request.path:
            sent.release()

    with proxy(es_url, note_bulks) as for_run, ThreadPoolExecutor() as threads:
        sink = prepared_sink(for_run, old)

        def write_before_the_switch(request):
            if is_switch(request):
                runs.append(threads.submit(write_all, sink, [page("late")]))
                assert all(sent.acquire(timeout=60) for _ in ("refused", "again"))

        with proxy(es_url, write_before_the_switch) as url:
            migrate(url, old)
        assert runs[0].result().indexed == 1
        sink.finish(True)
    assert (count(es_url, old), version_of(es_url, old)) == (PAGES + 1, FORMAT_VERSION)


@local_only
def test_a_run_into_an_old_index_names_the_command_once(es_url, old, caplog):
    caplog.set_level(logging.INFO)
    load(es_url, old, [page("further")])
    migrate(es_url, old)
    load(es_url, old, [page("further")])
    assert caplog.text.count("`warcdex migrate`") == 1


@local_only
def test_an_interrupted_one_is_resumed_or_abandoned(es_url, old):
    for abandon, outcome in ((True, "abandoned"), (False, "migrated")):
        with pytest.raises(KeyboardInterrupt):
            migrate(es_url, old, interrupt)
        assert len(indexes_like(es_url, old)) == 2
        migration = migrate(es_url, old, abandon=abandon)
        assert (migration.outcome, migration.documents) == (outcome, PAGES)
        assert migration.copied < PAGES
        assert indexes_like(es_url, old) == [migration.stored_as]
    assert migrate(es_url, old, abandon=True).outcome == "not begun"


@pytest.mark.processes
def test_a_kill_before_the_switch_leaves_a_block_that_runs_explain(local_url, index_name, warcdex):
    create_old(local_url, index_name)
    kill_migration(local_url, index_name, is_switch)
    with pytest.raises(SinkError, match="last steps of its migration"):
        load(local_url, index_name, [page(1)], bulk=BulkLimits(refused_retries=0))
    printed = warcdex("migrate", "--index", index_name, "--abandon", "--json").stdout
    assert json.loads(printed)["outcome"] == "abandoned"
    assert load(local_url, index_name, [page(1)]).indexed == 1
    assert "with its 1 documents" in warcdex("migrate", "--index", index_name).stdout


@pytest.mark.parametrize("late", ["_reindex", "remove_index"])
def test_a_request_of_an_overtaken_call_does_nothing(es_url, old, late):
    overtaken = []

    def overtake(request):
        if late in f"{request.path} {request.body}" and not overtaken:
            overtaken.append(True)
            if late == "_reindex":
                migrate(es_url, old, abandon=True)
            else:
                client_for(es_url).indices.put_settings(index=old, settings={"blocks.write": None})
                load(es_url, old, pages(PAGES + 200))
                with pytest.raises(KeyboardInterrupt):
                    migrate(es_url, old, interrupt)

    with proxy(es_url, overtake) as url, pytest.raises(WarcdexError):
        migrate(url, old)
    assert version_of(es_url, old) == 1
    assert len(indexes_like(es_url, old)) == (1 if late == "_reindex" else 2)


def test_a_step_that_the_server_still_works_on_after_a_kill_writes_nowhere(es_url, old):
    client = client_for(es_url)
    with pytest.raises(KeyboardInterrupt):
        migrate(es_url, old, interrupt)
    (copy,) = set(indexes_like(es_url, old)) - {old}
    (alias,) = described(es_url, copy)["aliases"]
    migrate(es_url, old)
    assert client.bulk(index=alias, operations=[{"index": {}}, {"lang": "en"}])["errors"]
    assert (indexes_like(es_url, old), len(contents(es_url, old))) == ([copy], PAGES)


@local_only
def test_of_two_at_once_the_later_one_finishes(es_url, old):
    with pytest.raises(WarcdexError, match="Another call has taken over"):
        migrate(es_url, old, lambda: migrate(es_url, old))
    assert (count(es_url, old), version_of(es_url, old)) == (PAGES, FORMAT_VERSION)


@local_only
def test_lost_requests_and_a_copy_that_lost_pages_are_made_up_for(es_url, old):
    before, numbers = contents(es_url, old), counter()

    def lose_pages():
        (copy,) = set(indexes_like(es_url, old)) - {old}
        client_for(es_url).delete(index=copy, id=pages()[0].fields()["uuid"])

    def fail(request):
        return DROP if "_reindex" in request.path and next(numbers) in (2, 3) else None

    with proxy(es_url, fail) as url:
        migrate(url, old, lose_pages)
    assert contents(es_url, old) == before


@local_only
def test_a_field_that_is_mapped_meanwhile_begins_the_copy_anew(es_url, old):
    migrate(es_url, old, lambda: load_vectors(es_url, old, [page_at(10, "at-10")]))
    assert VectorField.of(described(es_url, old)["mappings"]).space == COMPASS
    assert count(es_url, old, {"term": {"embedding_model": COMPASS.model}}) == 1


@local_only
def test_a_refused_document_is_named_and_the_old_index_stays(es_url, index_name):
    client = client_for(es_url)
    create_old(es_url, index_name)
    client.index(index=index_name, id="odd", document={"truncated": "a little"})
    with pytest.raises(WarcdexError, match=r"refuses the document odd .*truncated"):
        migrate(es_url, index_name)
    client.index(index=index_name, id="odd", document={"truncated": True})
    assert migrate(es_url, index_name).documents == 1


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("mappings", {"_source": {"excludes": ["embedding"]}}, "all fields in _source"),
        ("settings", {"blocks.read": True}, "has index.blocks.read"),
    ],
)
@local_only
def test_an_index_that_cannot_be_copied_is_refused(es_url, index_name, part, change, message):
    create_old(es_url, index_name, edit=lambda body: body[part].update(change))
    with pytest.raises(SetupError, match=message):
        migrate(es_url, index_name)
    assert indexes_like(es_url, index_name) == [index_name]


@local_only
def test_an_alias_of_several_indexes_is_refused_and_follows_each(es_url, index_name):
    alias = f"{index_name}-all"
    with unused_index(es_url) as other:
        create_old(es_url, index_name, aliases={alias: {"is_write_index": True}})
        create_old(es_url, other, aliases={alias: {}})
        with pytest.raises(SetupError, match="stands for 2 indexes"):
            migrate(es_url, alias)
        new = migrate(es_url, index_name).stored_as
        assert set(client_for(es_url).indices.get_alias(name=alias)) == {new, other}


@local_only
def test_it_can_be_abandoned_on_a_disk_that_has_run_full(es_url, old):
    with pytest.raises(KeyboardInterrupt):
        migrate(es_url, old, interrupt)
    # As a server marks the indexes on such a disk.
    block = {"blocks.read_only_allow_delete": True}
    client_for(es_url).indices.put_settings(index=indexes_like(es_url, old), settings=block)
    assert migrate(es_url, old, abandon=True).outcome == "abandoned"
    assert (indexes_like(es_url, old), count(es_url, old)) == ([old], PAGES)


def test_too_little_disk_is_refused_beforehand(local_url, index_name):
    create_old(local_url, index_name)
    load(local_url, index_name, pages(3))
    full = json.dumps({"nodes": {"a": {"fs": {"total": {"available_in_bytes": 100}}}}}).encode()
    with (
        proxy(local_url, lambda one: (200, full) if "/stats/fs" in one.path else None) as url,
        pytest.raises(SetupError, match="Make room"),
    ):
        migrate(url, index_name)
    assert indexes_like(local_url, index_name) == [index_name]


@local_only
def test_the_first_formats_template_has_no_say_in_the_new_index(es_url, old):
    client, template = client_for(es_url), first_template("underscore")
    template |= {"index_patterns": [f"{old}-*"], "priority": 300}
    template["template"]["aliases"] = {f"{old}-seen": {}}
    client.indices.put_index_template(name=f"warcdex-{old}-(any)", body=template)
    try:
        migrate(es_url, old, lambda: _assert_no_alias(client, f"{old}-seen"))
    finally:
        client.indices.delete_index_template(name=f"warcdex-{old}-(any)")
    with unused_index(es_url) as new:
        load(es_url, new, pages(1))
        ours, fresh = described(es_url, old), described(es_url, new)
    for kind, defined in fresh["settings"]["index"]["analysis"].items():
        assert ours["settings"]["index"]["analysis"][kind].items() >= defined.items()
    for part in ("properties", "dynamic_templates"):
        assert ours["mappings"][part] == fresh["mappings"][part]


def _assert_no_alias(client, alias):
    with pytest.raises(ApiError):
        client.indices.get_alias(name=alias, expand_wildcards="all")


@local_only
def test_it_is_migrated_again_once_the_cluster_has_plugins(es_url, old):
    identity = prepared_sink(es_url, old).attach()
    bare = json.dumps({"_nodes": {"failed": 0}, "nodes": {"a": {}}}).encode()
    with proxy(es_url, lambda one: (200, bare) if one.path == "/_nodes/plugins" else None) as url:
        first = migrate(url, old).stored_as
        assert migrate(url, old).outcome == "current"
    second = migrate(es_url, old).stored_as
    assert indexes_like(es_url, old) == [second] != [first]
    assert len(second) == len(first)
    assert "kuromoji" in json.dumps(described(es_url, old)["settings"])
    assert prepared_sink(es_url, old).attach() == identity


@local_only
def test_a_new_index_with_the_mapping_of_a_migrated_one_is_another(es_url, old):
    identity = prepared_sink(es_url, old).attach()
    migrate(es_url, old)
    found = described(es_url, old)
    with unused_index(es_url) as copy:
        analysis = {"analysis": found["settings"]["index"]["analysis"]}
        client_for(es_url).indices.create(index=copy, mappings=found["mappings"], settings=analysis)
        assert prepared_sink(es_url, copy).attach() != identity


def test_the_documented_privileges_suffice_and_fewer_leave_the_index_alone(elastic):
    def key_for(*names):
        rights = {"names": names, "privileges": ["manage", "write", "read"]}
        key = elastic.client.security.create_api_key(
            name="migration", role_descriptors={"warcdex": {"indices": [rights]}}
        )
        return Security(api_key=key["encoded"], ca_file=elastic.ca_file)

    with elastic.trusted() as url, unused_index(url) as index:
        create_old(url, index)
        load(url, index, pages())
        with pytest.raises(SetupError, match="The account may not"):
            migrate(elastic.url, index, security=key_for(index))
        assert indexes_like(url, index) == [index]

        def delete():
            elastic.client.delete(index=index, id=pages()[0].fields()["uuid"])

        migration = migrate(elastic.url, index, delete, security=key_for(index, f"{index}-*"))
        assert migration.documents == PAGES - 1


def test_solr_is_told_its_way(warcdex):
    assert "new collection" in only_error(warcdex("migrate", "--solr", "localhost"), 2)
