import json

import pytest

from indexer.common.errors import SetupError
from indexer.document.document import webis_uuid
from indexer.document.field_style import FieldStyle
from indexer.search.api import search_index
from indexer.servers.elasticsearch.installing import install_template
from indexer.servers.elasticsearch.template import build_template
from indexer.sinks.files.sink import ExportSink
from tests.archives import exported
from tests.pages import client_for, count, load, page, prepared_sink, write_all

UNDERSCORE = FieldStyle.UNDERSCORE
SHORT_UUID = "f0dhEFj9VpixBIspw6xtVQ"
PAGE = page(1, "Eine Festplatte ist voll.", "de", title="Platten", keywords=["speicher"])
PAGE.uuid = webis_uuid("clueweb12", "clueweb12-0200wb-93-16911")


def test_an_underscore_index_answers_chatnoir_web_and_search(es_url, index_name):
    load(es_url, index_name, [PAGE, page(2)], style=UNDERSCORE)
    stored = client_for(es_url).get(index=index_name, id=SHORT_UUID)["_source"]
    assert (stored["uuid"], stored["title_lang_de"]) == (SHORT_UUID, "Platten")
    assert not [name for name in stored if "." in name]
    for match in ({"body_lang_de": "Festplatten"}, {"meta_keywords_lang_de": "Speicher"}):
        assert count(es_url, index_name, {"match": match}) == 1
    for query in ("Festplatten", "Festplatten " * 70):
        (hit,) = search_index(query, es=es_url, index=index_name).hits
        assert (hit.uuid, hit.title, hit.highlights) == (SHORT_UUID, "Platten", ((5, 15),))


@pytest.mark.parametrize(("first", "second"), [("dot", "underscore"), ("underscore", "dot")])
def test_an_index_keeps_its_style_until_it_is_deleted(es_url, index_name, first, second, caplog):
    client = client_for(es_url)
    prepared_sink(es_url, index_name, style=FieldStyle(first))
    with pytest.raises(SetupError, match=f"Give `field_style={first}`"):
        prepared_sink(es_url, index_name, style=FieldStyle(second))
    client.indices.delete(index=index_name)
    install_template(client, build_template(index_name, style=FieldStyle(first)))
    prepared_sink(es_url, index_name, style=FieldStyle(second))
    assert f"was made with `field_style={first}`" in caplog.text
    fields = client.indices.get_mapping(index=index_name)[index_name]["mappings"]["properties"]
    assert ("body_lang" in fields) == (second == "dot") != ("body_lang_en" in fields)


def test_an_export_keeps_its_style(tmp_path):
    sink = ExportSink(tmp_path, UNDERSCORE)
    sink.prepare()
    write_all(sink, [PAGE])
    (stored,) = exported(tmp_path)
    assert (stored["uuid"], stored["body_lang_de"]) == (SHORT_UUID, PAGE.body)
    with pytest.raises(SetupError, match="Give `field_style=underscore`"):
        ExportSink(tmp_path).prepare()


def test_an_export_that_names_no_style_has_dots(tmp_path):
    (tmp_path / ".warcdex").mkdir()
    (tmp_path / ".warcdex/export.json").write_text(json.dumps({"format_version": 1, "id": "a"}))
    assert ExportSink(tmp_path).prepare() == "a"
    with pytest.raises(SetupError, match="Give `field_style=dot`"):
        ExportSink(tmp_path, UNDERSCORE).prepare()
