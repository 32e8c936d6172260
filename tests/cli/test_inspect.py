import json

from tests.archives import gzipped, only_error, page, record, response

RECORDS = [
    page(0),
    page(1, length=5),
    page(2),
    record(b"GET / HTTP/1.1", kind="request"),
    record(response(b"<p>Gone", status="410 Gone")),
    record(response(b"<p></p>")),
]


def test_it_counts_what_a_file_holds_and_what_would_become_of_it(warcdex, tmp_path):
    (tmp_path / "a.warc.gz").write_bytes(gzipped(RECORDS))
    result = warcdex("inspect", tmp_path, "--exclude-url", "/2$", "--json")
    (found,) = json.loads(result.stdout)["files"]
    assert (found["format"], found["records"], found["pages"]) == ("WARC, gzip", 6, 2)
    assert found["types"] == {"response": 5, "request": 1}
    assert (found["statuses"], found["media_types"]) == ({"200": 4, "410": 1}, {"text/html": 5})
    assert found["skipped"] == dict.fromkeys(
        ["url_excluded", "not_a_response", "http_status", "no_text"], 1
    )
    assert [each["offset"] for each in found["damage"]] == [len(gzipped(RECORDS[:1]))]


def test_it_goes_on_after_a_file_that_is_no_archive(warcdex, tmp_path):
    (tmp_path / "a.warc").write_text("<Error/>")
    (tmp_path / "b.warc").write_bytes(b"".join(RECORDS))
    result = warcdex("inspect", tmp_path)
    assert "a.warc is not a web archive" in only_error(result, 1)
    assert f"offset {len(RECORDS[0])}: the record declares 5 bytes" in result.stdout
