"""The pages of captures. A visitor names a document or an address, never a file or an offset."""

import logging
from functools import partial
from html import escape
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import RedirectResponse

from indexer.common.errors import WarcdexError
from indexer.document.capture import HTML, TEXT, XHTML, Capture, Origin
from indexer.extract.html.charset import decode
from indexer.search.holdings.payloads import (
    OutsideRootsError,
    Payload,
    read_payload,
)
from indexer.search.web import links
from indexer.search.web.history import LISTED, History
from indexer.search.web.matches import Marker
from indexer.search.web.models import Document
from indexer.search.web.parameters import ListParameters, NearestParameters, PageParameters
from indexer.search.web.sandbox import responses
from indexer.search.web.sandbox.rewriting import preformatted, rewritten
from indexer.search.web.site import Site

logger = logging.getLogger(__name__)

_FRAMED = (HTML, XHTML, TEXT)


class _UnreadError(Exception):
    """Says why in words for a visitor, which name no path."""


def capture_routes(site: Site) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    route = partial(router.api_route, methods=["GET", "HEAD"])

    def show(template: str, page: Document, asked: PageParameters, **more: Any) -> Response:
        history, marker = None, Marker(asked.q, page.lang)
        try:
            history = site.history(page.warc_target_uri)
        except WarcdexError as error:  # The part of the index that has this capture did answer.
            logger.warning("%s", error)
        return site.page(template, asked=asked, page=page, history=history, marker=marker, **more)

    @route("/documents/{uuid}")
    def stored_text(uuid: str, asked: Annotated[PageParameters, Query()]) -> Response:
        return show("document.html", site.document(uuid), asked)

    @route("/captures/{uuid}")
    def capture(uuid: str, asked: Annotated[PageParameters, Query()]) -> Response:
        page, stored = site.stored(uuid)
        try:
            payload = _payload(site, stored)
        except _UnreadError as why:
            return show("unframed.html", page, asked, why=str(why), payload=None)
        if payload.media_type in _FRAMED:
            return show("capture.html", page, asked, sandbox=responses.SANDBOX)
        return show("unframed.html", page, asked, why="", payload=payload)

    @route("/captures/{uuid}/page")
    def frame(uuid: str, q: str = "") -> Response:
        page, stored = site.stored(uuid)
        try:
            payload = _payload(site, stored)
        except _UnreadError as why:
            return responses.framed(f"<p>{escape(str(why))}</p>", 404)
        if payload.media_type not in _FRAMED:
            return responses.framed("<p>This capture is a file, and no web page.</p>", 404)
        return responses.framed(_shown(payload, page, Marker(q, page.lang)))

    @route("/captures/{uuid}/download")
    def download(uuid: str) -> Response:
        page, stored = site.stored(uuid)
        try:
            payload = _payload(site, stored)
        except _UnreadError as why:
            raise HTTPException(404, str(why)) from None
        return responses.download(payload.body, payload.media_type, page.warc_target_uri)

    @route("/captures")
    def captures(asked: Annotated[ListParameters, Query()]) -> Response:
        return listed(asked, asked.url, site.history(asked.url), start=asked.start)

    @route("/nearest")
    def nearest(asked: Annotated[NearestParameters, Query()]) -> Response:
        if found := site.holdings.find(asked.url, asked.at):
            return RedirectResponse(links.capture(found.uuid), 302)
        return listed(PageParameters(), asked.url, History([]), at=asked.at)

    def listed(
        asked: PageParameters, url: str, history: History, start: int = 0, at: str = ""
    ) -> Response:
        values = {"asked": asked, "url": url, "history": history, "start": start, "at": at}
        return site.page("captures.html", 200 if history.captures else 404, step=LISTED, **values)

    return router


def _payload(site: Site, stored: dict[str, Any]) -> Payload:
    if not site.places:
        raise _UnreadError("This server was started without access to the archives.")
    try:
        return read_payload(site.holdings, site.holdings.document_of(stored), site.places)
    except OutsideRootsError as error:
        logger.warning("%s", error)
        raise _UnreadError("Its archive is not among those that this server may read.") from None
    except WarcdexError as error:
        logger.warning("%s", error)
        raise _UnreadError("Its record cannot be read from the archives.") from None


def _shown(payload: Payload, page: Document, marker: Marker) -> str:
    markup, _ = decode(
        Capture(
            id=page.uuid,
            url=page.warc_target_uri,
            origin=Origin("", 0),
            media_type=payload.media_type,
            content_type=payload.content_type,
            body=payload.body,
        )
    )
    if payload.media_type == TEXT:
        return preformatted(markup.decode(errors="replace"), marker.parts)
    link_to = partial(links.nearest, at=page.warc_date or page.date)
    return rewritten(markup, page.warc_target_uri, link_to, marker.parts)
