"""The compiled trimming pass gathers the same statements as the Python one."""

import random
from collections import Counter

import pytest

from indexer.extract import passes
from indexer.extract.html import statements
from indexer.extract.html.trimming import trim
from tests.archives import read

pytestmark = pytest.mark.skipif(not passes.COMPILED, reason="the install had no compiler")

TAGS = ["meta", "link", "base", "html", "script", "a", "abbr", "h1", "time", "template", "svg"]
TAGS += ["meta", "meta", "a", "noscript", "p", "li", "div"]
VALUES = {
    "name": [*statements.META_NAMES[::4], "refresh", " Robots ", "other"],
    "property": ["og:url", "article:author"],
    "http-equiv": ["Refresh", "content-language"],
    "content": ["x", "a &amp; b", "ä>", ""],
    "rel": ["canonical", "nofollow AUTHOR", "authors"],
    "href": ["/a", "/Author/ann", "/author"],
    "itemprop": ["name author", "datePublished", "dateCreated\tauthor", "x"],
    "class": ["published", "a Published", "unpublished"],
    "type": ["application/LD+json", "module"],
    "lang": ["de", ""],
    "xml:lang": ["fr"],
}
FORMS = [' {}="{}"'] * 4 + [" {}='{}'", " {}={}", "\n{} = '{}'", '/{}="{}"', " {}"]
ODDITIES = ["text", "{}", "<", "<!--", "-->", '"', "\0", "<div>" * 70]
ODDITIES += ["x" * statements.BYLINE_BYTES]


def random_tag(chance):
    name = chance.choice(TAGS)
    name = name.upper() if chance.random() < 0.1 else name
    if chance.random() < 0.3:
        return f"</{name}>"
    keys = chance.choices(list(VALUES), k=chance.randrange(12))
    attributes = (
        chance.choice(FORMS).format(chance.choice([key, key.upper()]), chance.choice(VALUES[key]))
        for key in keys
    )
    ending = chance.choice([">", ">", "/>", " />", ""] + [f">{{}}</{name}>"] * 4)
    return f"<{name}{''.join(attributes)}{ending}"


def random_markup(chance):
    parts = [
        random_tag(chance) if chance.random() < 0.9 else chance.choice(ODDITIES)
        for _ in range(chance.randrange(40))
    ]
    markup = "".join(parts).encode() * chance.choice([1] * 100 + [statements.MAX_VALUES + 1])
    return markup[: chance.choice([None, chance.randrange(len(markup) + 1)])]


def test_both_passes_agree_on_random_markup():
    chance, met = random.Random(0), Counter()
    for _ in range(2000):
        trimmed = trim(markup := random_markup(chance))
        assert passes.trim(markup) == trimmed, markup
        values, mentions = trimmed.statements
        met.update([*values, *(kind for kind in statements.MENTIONS if mentions[kind])])
    others = statements.BASE, statements.CANONICAL, statements.LANG, statements.LINKED_DATA
    assert min(met[each] for each in (*others, *statements.MENTIONS, "refresh")) > 20


def test_both_passes_agree_on_real_pages(shared_data):
    captures, _ = read(shared_data / "extraction" / "pages.warc.gz")
    for capture in captures[::10]:
        assert passes.trim(capture.body) == trim(capture.body), capture.url
