"""Text that is not from HTML reads back the same from its Markdown."""

import json

import pytest
from markdown_it import MarkdownIt

from indexer import WarcdexError, read_documents
from tests import dumps
from tests.archives import pdf, record, response

LINE = "1. Take a*b*c, `x` and _y_ from [a]: b &copy; c \\ d"
TEXT = f"# One\n{LINE}\n===\n\n- two | three\n--- | ---\n\n> <b>four</b> ~~five~~ [a](b)\n\n```"
SHELL = record(response(b"<title>App</title><script></script>"))
SHOWN = {"url": "urn:text:http://example.org/", "Content_Type": "text/plain"}
FILES = {
    "text.warc": record(response(TEXT.encode(), "text/plain")),
    "text.wet": record(TEXT.encode(), kind="conversion", Content_Type="text/plain"),
    "pdf.warc": record(response(pdf(LINE), "application/pdf")),
    "rendered.warc": SHELL + record(TEXT.encode(), kind="resource", **SHOWN),
    "wiki.xml": dumps.dump(dumps.page(1, text=f"<nowiki>{LINE}</nowiki>")),
    "rows.jsonl": json.dumps({"id": 1, "text": TEXT}).encode(),
}


def body_of(document):
    return next(value for name, value in document.items() if name.startswith("body_lang"))


def read_back(markdown):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    blocks = [each for each in parser.parse(markdown) if not each.type.startswith("paragraph")]
    assert {each.type for each in blocks} == {"inline"}
    assert {part.type for each in blocks for part in each.children} <= {"text", "softbreak"}
    return "\n\n".join("".join(part.content or "\n" for part in each.children) for each in blocks)


@pytest.mark.parametrize("name", FILES)
def test_only_the_body_changes_and_it_reads_back(tmp_path, name):
    (path := tmp_path / name).write_bytes(FILES[name])
    (plain,), (marked,) = (read_documents(path, text_format=f) for f in ("plain", "markdown"))
    assert "a*b*c" in body_of(plain)
    assert read_back(body_of(marked)) == body_of(plain)
    changed = {key.partition(".")[0] for key in plain if plain[key] != marked[key]}
    assert changed == {"body_lang", "body_length"}


def test_an_exports_body_is_escaped_once(tmp_path):
    (path := tmp_path / "text.warc").write_bytes(FILES["text.warc"])
    for number, text_format in enumerate(["plain", "markdown", "markdown"]):
        (document,) = read_documents(path, text_format=text_format)
        (path := tmp_path / f"{number}.jsonl").write_text(json.dumps(document))
    assert read_back(body_of(document)) == TEXT


def test_an_unknown_format_is_refused(crawl):
    with pytest.raises(WarcdexError, match="text_format"):
        next(read_documents(crawl, text_format="md"))
