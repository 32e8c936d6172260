"""The text fields of a wiki's page."""

from indexer.document.capture import WIKITEXT, Capture
from indexer.document.wiki import PageType, WikiPage
from indexer.extract.html.content import Content, plain_content
from indexer.extract.html.metadata import metadata_of
from indexer.extract.limits import MAX_WIKI_TARGET
from indexer.extract.wikitext.content import parse_wikitext


def wiki_content(capture: Capture, page: WikiPage) -> Content:
    text, headings, categories = capture.body.decode(), list[str](), list[str]()
    if capture.media_type == WIKITEXT:
        text, headings, categories, _ = parse_wikitext(text, page.wiki.namespaces, page.title)
    if page.page_type is PageType.REDIRECT:  # Its text is the order to redirect.
        text, headings = "", []
    categories = [name for name in categories if len(name) <= MAX_WIKI_TARGET]
    names = (page.wiki.split(page.wiki.title_meant_by(f"Category:{c}"))[1] for c in categories)
    return plain_content(text)._replace(
        metadata=metadata_of(page.title, "", ""),
        headings=headings,
        wording=text or page.title,
        categories=tuple(dict.fromkeys(filter(None, names))),
    )
