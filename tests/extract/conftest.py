import pytest

from indexer.document.capture import Capture, Origin
from indexer.document.tally import Tally
from indexer.extract.language.model import find_language_model
from indexer.extract.pages import Extraction, extract


@pytest.fixture(scope="session")
def run_extract(fasttext_model):
    """Extracts a capture for each body, and gives the documents and the tally."""
    default = find_language_model(str(fasttext_model))

    def run(*bodies, prefix="warcdex", model=default, **fields):
        usual = {"id": "p", "url": "http://example.org/", "media_type": "text/html"}
        stored = [
            b.encode("utf-8-sig", "surrogatepass") if isinstance(b, str) else b for b in bodies
        ]
        captures = [
            Capture(**usual | {"body": body, "origin": Origin("a.warc", offset)} | fields)
            for offset, body in enumerate(stored)
        ]
        tally = Tally()
        return list(extract(captures, Extraction(prefix, model), tally)), tally

    return run


@pytest.fixture(scope="session")
def page(run_extract):
    """The one document that a body gives."""

    def run(body="<p>Text", **fields):
        documents, tally = run_extract(body, **fields)
        assert tally == Tally()
        return documents[0]

    return run
