"""Rendering the templates, and the headers that keep a page to itself."""

import base64
import hashlib
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from indexer.search.query import QUOTES
from indexer.search.web import display
from indexer.search.web.parameters import PageParameters

# Inside each page, so that it needs no route and is never stale in a cache.
_STYLE = files(__package__).joinpath("templates/style.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # A browser would look up the host of every hit, and so tell others what was found.
    "X-DNS-Prefetch-Control": "off",
    "X-Robots-Tag": "noindex, nofollow",
}


def _search_link(asked: PageParameters, **changes: object) -> str:
    """The same search with some changes, from its first page unless one of them is `page`."""
    changed = asked.model_copy(update={"page": 1} | changes)
    return "/?" + urlencode(changed.model_dump(exclude_defaults=True), doseq=True)


def _entity_link(kind: str, name: str) -> str:
    """All pages that name it. A query cannot quote a name that has quotes of its own."""
    typed = f"{kind.lower()}:{name}"
    if any(mark in name for mark in QUOTES):
        return _search_link(PageParameters(q=name, entity=[typed]))
    query = f'entity:"{typed}"' if kind == "OTHER" else f'{kind.lower()}:"{name}"'
    return _search_link(PageParameters(q=query))


def _document_link(uuid: str) -> str:
    return "/documents/" + quote(uuid, safe="")


def _finalize(value: object) -> object:
    # Markup, a subclass, is our own.
    return display.without_controls(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_finalize,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    style=Markup(_STYLE),
    show=display,
    search_link=_search_link,
    entity_link=_entity_link,
    document_link=_document_link,
    modes=(),
)


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)
