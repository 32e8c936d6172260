from tests.search.web.crawl import CHARTER, write_captures
from tests.search.web.site import serving
from tests.solr import load_solr


def test_a_collection_is_served_like_an_index(solr, collection, tmp_path):
    documents = write_captures(tmp_path)
    load_solr(solr, collection, documents.values())
    with serving(None, collection, [tmp_path], solr=solr) as site:
        hits = site.get(q="charter", sort="oldest")
        assert hits.texts(".timeline a") == ["1 2014", "1 2016", "1 2019"]
        assert hits.texts(".hit .all") == ["3 captures, 2014-03-01 to 2019-07-01"]
        assert not hits.all("select")
        first = site.get(*hits.links(".hit h2 a"))
        last = site.get(first.links(".years a")[-1])
        for answer, wording in ((first, "granted"), (last, "renewed")):
            assert wording in site.get(answer.all("iframe")[0].attributes["src"]).text

        notes = documents["notes"]
        assert site.get(f"/documents/{notes.uuid}", q="stork").texts("mark") == ["Storks"]
        stored = site.get(f"/api/documents/{notes.uuid}").json
        assert (stored["body"], stored["source_offset"]) == (notes.body, notes.origin.offset)
        assert site.get("/api/captures", url=CHARTER).json["total"] == 3
        assert site.get("/api/documents/restless.example").status == 404
