import gzip
import subprocess
import sys

import pytest

from indexer import WarcdexError, extract_html, read_documents
from tests.archives import record, response

URL = "http://example.org/a/b"
TEXT = "Die Bücherei öffnet um neun Uhr, und Leser dürfen bis zu zehn Bücher ausleihen."
PAGE = f"""<meta charset=iso-8859-1><title>Bücher</title><link rel=canonical href=c>
<meta name=author content="Ann Lee"><meta name=date content=2020-02-03>
<meta name=robots content=NOINDEX><p>{TEXT}"""


def test_a_page_gives_what_it_gives_in_an_archive(tmp_path):
    body = PAGE.encode("latin-1")
    (path := tmp_path / "a.warc").write_bytes(record(response(body, "text/html"), url=URL))
    (stored,) = read_documents(path)
    stored = {name.removesuffix("_lang.de"): value for name, value in stored.items()}
    found = extract_html(body, url=URL)
    assert {name: value for name, value in found.items() if value}.items() <= stored.items()
    assert (found["body"], found["lang"], found["authors"]) == (TEXT, "de", ["Ann Lee"])
    assert (found["canonical_url"], found["robots"]) == ("http://example.org/a/c", ["noindex"])


def test_a_string_is_decoded_already_whatever_it_declares():
    assert extract_html(PAGE) == extract_html(PAGE.encode("latin-1"))
    assert extract_html("\ufeff<p>a\ud800b")["body"] == "a?b"


def test_every_page_has_the_same_keys():
    empty = extract_html("")
    assert empty.keys() == extract_html(PAGE).keys()
    assert (empty["body"], empty["authors"], empty["lang"]) == ("", [], "unknown")
    assert extract_html(PAGE)["canonical_url"] == ""


def test_a_stub_is_not_skipped():
    stub = "<title>Old</title><meta http-equiv=refresh content='0;url=/new'>"
    assert extract_html(stub, url=URL)["title"] == "Old"


@pytest.mark.parametrize(
    ("html", "options", "error", "message"),
    [
        (None, {}, TypeError, "str or bytes, not NoneType"),
        (PAGE, {"url": b"/"}, TypeError, "url must be"),
        (PAGE, {"text_format": "md"}, WarcdexError, "text_format"),
        (PAGE, {"language_model": "absent.ftz"}, WarcdexError, "Cannot read the language model"),
        (gzip.compress(PAGE.encode(), mtime=0), {}, WarcdexError, "binary or compressed"),
        (b"%PDF-1.4", {}, WarcdexError, "binary or compressed"),
        ("<div>" * 30_000, {}, WarcdexError, "nested too deeply"),
    ],
    ids=["none", "url", "format", "model", "gzip", "pdf", "depth"],
)
def test_a_wrong_call_says_what_is_wrong(html, options, error, message):
    with pytest.raises(error, match=message):
        extract_html(html, **options)


def test_it_imports_nothing_of_clusters_and_servers():
    heavy = {"aiohttp", "dask", "distributed", "elasticsearch", "fsspec", "indexer.run", "typer"}
    code = f"import sys, indexer; indexer.extract_html('<p>Hi'); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
