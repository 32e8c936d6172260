"""A page's XML as a record."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

from indexer.document.capture import TEXT, WIKITEXT, Capture, Origin
from indexer.document.wiki import Wiki, WikiPage
from indexer.sources.record import Record
from indexer.sources.wiki.page_types import page_type_of

# Old dumps mark a redirect without naming its target, and the oldest do not mark it.
_FIRST_LINK = re.compile(r"\[\[([^\]|#]{1,300})")
_REDIRECT = re.compile(r"\s*#REDIRECT\s*:?\s*\[\[", re.IGNORECASE)


class Revision(NamedTuple):
    """Orders by time."""

    timestamp: str
    id: int
    text: str
    model: str


def revision_of(content: str) -> Revision:
    """Raises ValueError or ParseError if it is malformed, as `page_record` does."""
    revision = ElementTree.fromstring(f"<revision>{content}</revision>")
    return Revision(
        revision.findtext("timestamp", ""),
        int(revision.findtext("id") or 0),
        revision.findtext("text", ""),
        revision.findtext("model") or "wikitext",
    )


def page_record(head: str, revision: Revision | None, wiki: Wiki, origin: Origin) -> Record:
    """`head` is what stands before the revisions."""
    page = ElementTree.fromstring(f"<page>{head}</page>")
    timestamp, revision_id, text, model = revision or Revision("", 0, "", "wikitext")
    title, number = page.findtext("title", "").strip(), page.findtext("ns")
    if not title:
        raise ValueError("it has no title")
    namespace = int(number) if number else wiki.split(title)[0]
    mark = page.find("redirect")
    redirects = mark is not None or (not number and bool(_REDIRECT.match(text)))
    target = "" if mark is None else mark.get("title", "")
    if redirects and not target and (link := _FIRST_LINK.search(text)):
        target = wiki.title_meant_by(link[1])
    page_type = page_type_of(title, namespace, redirects, wiki.language)
    # Files that were made for import have no page ids.
    page_id = f"{wiki.dbname}:{page.findtext('id', '').strip() or title}"
    capture = Capture(
        id=page_id,
        record_id=page_id,
        url=wiki.url_of(title),
        origin=origin,
        media_type=WIKITEXT if model in ("wikitext", "proofread-page") else TEXT,
        body=text.encode(),
        warc_date=timestamp,
        wiki=WikiPage(wiki, title, namespace, page_type, target),
        stated={
            "page_type": page_type.value,
            "redirect_target": target,
            "revision_id": revision_id or None,
        },
    )
    return Record.of(capture, page_type.value)
