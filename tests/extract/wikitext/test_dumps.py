import bz2
import re
from functools import cache
from xml.etree import ElementTree

import pytest

from indexer.extract.wikitext.content import parse_wikitext

ENGLISH = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
DUMPS = [
    ENGLISH,
    "aawiki-20260101-pages-meta-current.xml.bz2",
    "bgwiki-latest-pages-articles-shortened.xml.bz2",
    "enwiki-table-markup.xml.bz2",
    "enwiktionary-20150224-pages-articles-multistream.xml.bz2",
]
MARKUP = re.compile(
    r"\[\[|\]\]|\{\{|\}\}|\{\||\|\}|''|<!--|-->|</[a-z]+>|<(?:ref|br|div|span)\b|__[A-Z]+__"
    r"|&(?:#\d+|[a-z]{2,});|\b(?:style|class|align|colspan|rowspan|alt) ?=|\b\d+px\b"
    r"|thumb\||\|thumb|^==|^\|-|\[https?:|\s\([ ,;]*\)|\b(?:File|Image):\S+\.\w{3}\b",
    re.MULTILINE,
)


@cache
def articles(path):
    with bz2.open(path) as stream:
        root = ElementTree.parse(stream).getroot()
    names = root.iterfind(".//{*}namespace")
    namespaces = {name.text.casefold(): int(name.get("key")) for name in names if name.text}
    return {
        page.findtext("{*}title"): parse_wikitext(page.findtext(".//{*}text"), namespaces)
        for page in root.iterfind("{*}page")
        if page.findtext("{*}ns") == "0" and page.find("{*}redirect") is None
    }


@pytest.mark.parametrize("dump", DUMPS)
def test_under_one_article_in_a_hundred_keeps_markup(shared_data, dump):
    pages = articles(shared_data / "wikipedia" / dump)
    kept = {title: left[0] for title, page in pages.items() if (left := MARKUP.search(page.text))}
    assert len(kept) < len(pages) / 100, kept


def test_a_real_article(shared_data):
    page = articles(shared_data / "wikipedia" / ENGLISH)["Alabama"]
    assert "At 1300 mi, Alabama has one of the longest navigable inland waterways" in page.text
    assert page.headings[0] == "Etymology"
    assert "States of the United States" in page.categories
    assert ("Gulf of Mexico", "Gulf of Mexico") in page.links
