"""The README and the pages under docs/."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from scripts import write_flag_tables

REPOSITORY = Path(__file__).parent.parent
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])


@cache
def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links_in(page):
    for block in tokens_of(page):
        for token in block.children or [block]:
            if token.type.startswith("html"):
                yield from re.findall(r'(?:src|href)="([^"]+)"', token.content)
            elif address := token.attrGet("href") or token.attrGet("src"):
                yield address


def anchors_in(page):
    """As GitHub makes them from the headings."""
    tokens = tokens_of(page)
    titles = [tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open"]
    texts = ("".join(part.content for part in title.children).lower() for title in titles)
    return {re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in texts}


def resolves(page, link):
    address = urlsplit(link)
    if address.scheme:
        return True
    target = page.parent / unquote(address.path) if address.path else page
    return target.exists() and (not address.fragment or address.fragment in anchors_in(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_relative_links_and_anchors_resolve(page):
    assert [link for link in links_in(page) if not resolves(page, link)] == []


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n\n| x |\n|---|\n| [1](#a-b-c) [2](#d) [3](gone.md) |\n")
    assert [link for link in links_in(page) if not resolves(page, link)] == ["#d", "gone.md"]


def test_the_pages_that_code_and_messages_name_exist():
    files = [REPOSITORY / "Dockerfile", REPOSITORY / "compose.yaml"]
    for folder in ("indexer", "scripts", "benchmarks"):
        files += (REPOSITORY / folder).rglob("*.py")
    texts = (file.read_text(encoding="utf-8") for file in files)
    named = {name for text in texts for name in re.findall(r"\bdocs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if not (REPOSITORY / name).exists()] == []


def test_the_tables_of_flags_are_current():
    is_current = write_flag_tables.PAGE.read_text(encoding="utf-8") == write_flag_tables.page()
    assert is_current, "Run `python scripts/write_flag_tables.py`, and commit the page."
