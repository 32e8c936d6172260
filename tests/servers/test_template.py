import json
from pathlib import Path

from indexer.document.document import FORMAT_VERSION
from indexer.document.languages import FIELD_LANGUAGES
from indexer.servers.elasticsearch.plugins import common_plugins, describe_analyzers
from indexer.servers.elasticsearch.template import build_template
from indexer.servers.respelling import RESPELLINGS
from scripts.write_template import TEMPLATE, rewritten
from tests.pages import client_for, count, later_values, load, page
from tests.proxy import proxy

REPOSITORY = Path(__file__).parents[2]


def test_the_file_is_a_valid_template_and_its_index_can_be_filled(es_url, index_name):
    body = json.loads((REPOSITORY / "templates" / "warcdex.json").read_bytes())
    assert body["_meta"]["warcdex"]["format_version"] == FORMAT_VERSION
    assert body["template"]["mappings"]["_meta"]["warcdex"]["format_version"] == FORMAT_VERSION
    client = client_for(es_url)
    client.indices.put_index_template(name=index_name, body=body | {"index_patterns": [index_name]})
    client.indices.create(index=index_name)
    assert load(es_url, index_name, [page(1)]).indexed == count(es_url, index_name) == 1


def test_every_language_has_its_own_analyzer_and_a_title_is_never_a_date(es_url, index_name):
    load(
        es_url, index_name, [page(x, lang=x, title="2020-01-01") for x in (*FIELD_LANGUAGES, "vi")]
    )
    mapping = client_for(es_url).indices.get_mapping(index=index_name)[index_name]["mappings"]
    titles = mapping["properties"]["title_lang"]["properties"]
    assert set(titles) == {*FIELD_LANGUAGES, "unknown"}
    assert len({title["analyzer"] for title in titles.values()}) == len(titles)


def test_the_server_finds_every_respelling_in_the_one_setting(es_url, index_name):
    load(es_url, index_name, [])
    answer = client_for(es_url).indices.analyze(
        index=index_name,
        char_filter=["respelling"],
        tokenizer="keyword",
        text="|".join(RESPELLINGS),
    )
    assert answer["tokens"][0]["token"].split("|") == list(RESPELLINGS.values())


def test_every_field_of_a_document_can_be_queried(es_url, index_name):
    texts = ("record_id", "trec_id", "hostname", "path", "query_string", "content_type", "title")
    document = page(
        1,
        **dict.fromkeys((*texts, "description", "content_hash"), "word"),
        **dict.fromkeys(("keywords", "headings", "anchor_texts"), ("one", "two")),
        **dict.fromkeys(("date", "warc_date"), "2020-01-02T03:04:05Z"),
        spam_rank=0,
        page_rank=-1e-60,
        **later_values(),
    )
    document.origin = document.origin._replace(offset=2**40, skip=7)
    load(es_url, index_name, [document])
    for field in document.fields():
        assert count(es_url, index_name, {"exists": {"field": field}}) == 1, field
    assert count(es_url, index_name, {"range": {"page_rank": {"lt": 0}}}) == 1


def test_very_long_addresses_and_words_cost_no_page(es_url, index_name):
    documents = [
        page(
            f"{lang}{word[0]}",
            word,
            lang,
            **dict.fromkeys(("url", "hostname", "path", "query_string", "trec_id", "title"), word),
            keywords=[word],
        )
        for lang in ("en", "th", "ja", "pl", "unknown")
        for word in ("x" * 40_000, "語" * 12_000, "😀" * 8191, "ก" * 12_000)
    ]
    assert load(es_url, index_name, documents).failures == []


def test_sites_hosts_and_copies_can_be_filtered_counted_and_collapsed(es_url, index_name):
    hosts = ("example.org", "www.example.org", "notexample.org", "example.org.uk")
    load(es_url, index_name, [page(host, hostname=host, content_hash="same") for host in hosts])
    site = {"term": {"warc_target_hostname.domains": "example.org"}}
    assert count(es_url, index_name, site) == 2
    answer = client_for(es_url).search(
        index=index_name,
        collapse={"field": "content_hash"},
        aggs={
            name: {"terms": {"field": name}} for name in ("warc_target_hostname.raw", "source_file")
        },
    )
    assert len(answer["hits"]["hits"]) == 1
    assert len(answer["aggregations"]["warc_target_hostname.raw"]["buckets"]) == 4
    assert answer["aggregations"]["source_file"]["buckets"][0]["doc_count"] == 4


def test_entities_and_wiki_fields_are_indexed_and_extra_adds_no_field(es_url, index_name):
    load(es_url, index_name, [])
    client = client_for(es_url)
    before = client.indices.get_mapping(index=index_name).body
    wiki = {"page_type": "article", "categories": ["A b"], "redirect_target": "C", "revision_id": 9}
    entities = [{"text": "Lincoln", "type": "LOCATION"}, {"text": "Grant", "type": "PERSON"}]
    for extra in ({f"column{n}": n for n in range(2000)}, {"column1": {"a": "text"}}):
        document = wiki | {"entities": entities, "extra": extra}
        client.index(index=index_name, id="1", document=document, refresh=True)
    assert client.indices.get_mapping(index=index_name).body == before
    assert all(count(es_url, index_name, {"term": {k: v}}) for k, v in wiki.items() if v != ["A b"])
    assert count(es_url, index_name, {"term": {"categories": "A b"}}) == 1
    for name, people in (("Grant", 1), ("Lincoln", 0)):
        both = [{"term": {"entities.text": name}}, {"term": {"entities.type": "PERSON"}}]
        nested = {"nested": {"path": "entities", "query": {"bool": {"filter": both}}}}
        assert count(es_url, index_name, nested) == people


def test_a_plugin_counts_if_every_node_that_answers_has_it():
    nodes = {
        "a": {"plugins": [{"name": "analysis-icu"}, {"name": "analysis-nori"}]},
        "b": {"plugins": [{"name": "analysis-nori"}]},
    }
    answer = json.dumps({"_nodes": {"failed": 1}, "nodes": nodes}).encode()
    with proxy(None, lambda _: (200, answer)) as url:
        plugins = common_plugins(client_for(url))
    analyzers = build_template("x", plugins)["template"]["settings"]["analysis"]["analyzer"]
    assert [name for name in analyzers if name.endswith("_dictionary")] == ["ko_dictionary"]
    assert describe_analyzers(plugins).endswith("with plugins for Korean.")


def test_the_file_has_the_analyzers_of_the_languages():
    text = TEMPLATE.read_text("utf-8")
    assert text == rewritten(text), "Run `python scripts/write_template.py`."
