"""The links of a wiki's page."""

from indexer.document.capture import WIKITEXT, Capture
from indexer.document.wiki import PageType, WikiPage
from indexer.extract.limits import MAX_WIKI_TARGET
from indexer.extract.wikitext.content import parse_wikitext
from indexer.passes.links.reading.references import Link, Outgoing


def wiki_links(capture: Capture, page: WikiPage) -> Outgoing:
    wiki = page.wiki
    if page.page_type is PageType.REDIRECT:
        # Its title is another name of the target, which is what an anchor text is.
        target = wiki.url_of(page.redirect_target)
        return Outgoing([Link(target, page.title, follow=False)], redirect=target)
    if capture.media_type != WIKITEXT:
        return Outgoing()
    found = parse_wikitext(capture.body.decode(), wiki.namespaces, page.title)
    written = [*found.links, *((f"Category:{name}", "") for name in found.categories)]
    written = [(to, text) for to, text in written if len(to) <= MAX_WIKI_TARGET]
    return Outgoing(
        [Link(wiki.url_of(wiki.title_meant_by(to)), text, True) for to, text in written]
    )
