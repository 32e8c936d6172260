"""The routes. docs/guides/serve.md lists them, and each is kept in all later releases."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import PlainTextResponse

from indexer.common.errors import WarcdexError
from indexer.search.elasticsearch.searcher import ElasticsearchSearcher
from indexer.search.web.models import Document, Problem, Results
from indexer.search.web.pages import SAFETY_HEADERS, render
from indexer.search.web.parameters import PageParameters, SearchParameters
from indexer.search.web.problems import explain_problems
from indexer.servers.elasticsearch.addresses import is_loopback

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "400 for a bad parameter, 404 for an unknown id."},
    503: {"model": Problem, "description": "The search server or the index cannot be used."},
}


def create_app(
    searcher: ElasticsearchSearcher,
    *,
    public: bool = False,
    own_name: str = "localhost",
    worded: Callable[[str], str] = str,
) -> FastAPI:
    """Unless `public`, it answers only requests that name a loopback address or `own_name`.

    `worded` names the settings in a message as the person who started the server knows them.
    """
    app = FastAPI(
        title="warcdex",
        summary="Search an index of web archives.",
        version=version("warcdex"),
        # FastAPI's documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.include_router(_page_routes(searcher))
    app.include_router(_api_routes(searcher))
    explain_problems(app, public=public, worded=worded)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        # Any web site can point its own name at 127.0.0.1, and then read what answers there.
        name = re.sub(r":\d*$", "", request.headers.get("host", "")).lower()
        if public or is_loopback(name) or name == own_name.lower():
            response = await answer(request)
        else:
            response = PlainTextResponse(
                worded(
                    "This server answers only to localhost. Use that name in the address or the "
                    "proxy's Host header, or start `warcdex serve` with another `host`.\n"
                ),
                400,
            )
        response.headers.update(SAFETY_HEADERS)
        return response

    return app


def _page_routes(searcher: ElasticsearchSearcher) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def modes() -> Sequence[str]:
        # The form is shown even while the server is away.
        with suppress(WarcdexError):
            return searcher.modes()
        return ()

    @router.api_route("/", methods=["GET", "HEAD"])
    def search_page(asked: Annotated[PageParameters, Query()]) -> Response:
        if not asked.q.strip():
            return render("home.html", asked=PageParameters(mode=asked.mode), modes=modes())
        request = asked.request(explain=True)
        results, first = Results.of(searcher.search(request)), request.window.start + 1
        return render("results.html", asked=asked, results=results, first=first, modes=modes())

    @router.api_route("/documents/{uuid}", methods=["GET", "HEAD"])
    def document_page(uuid: str) -> Response:
        page = _document(searcher, uuid)
        return render("document.html", asked=PageParameters(), page=page, modes=modes())

    return router


def _api_routes(searcher: ElasticsearchSearcher) -> APIRouter:
    router = APIRouter(prefix="/api", responses=_PROBLEMS)

    @router.get("/search", operation_id="search")
    def search(asked: Annotated[SearchParameters, Query()]) -> Results:
        """The best pages for a query, with counts by language, host and entity."""
        return Results.of(searcher.search(asked.request()))

    @router.get("/documents/{uuid}", operation_id="document", response_model_exclude_unset=True)
    def document(uuid: str) -> Document:
        """What the index holds of one page."""
        return _document(searcher, uuid)

    return router


def _document(searcher: ElasticsearchSearcher, uuid: str) -> Document:
    stored = searcher.document(uuid)
    if stored is None:
        raise HTTPException(404, "The index has no page with this id. Search for the page instead.")
    return Document.of(uuid, stored)
