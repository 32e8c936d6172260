"""Writes a crawled page anew from its tree.

Only allowed names are written, and every value and text is escaped. So each tag in the result
is from the list, however differently a browser would have parsed the original. nh3 works
alike, but takes only fragments, which loses the doctype and the body's colours, and has no limit
for depth.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from html import escape

from ada_url import join_url
from selectolax.lexbor import LexborNode

from indexer.extract.facts.canonical import MAX_URL
from indexer.extract.html.tree import parse
from indexer.extract.limits import TooDeepError
from indexer.search.web.sandbox import allowed
from indexer.search.web.sandbox.styles import Styles
from indexer.sources.media import PROLOGUE, SNIFFED_BYTES

MOST_CHARACTERS = 8_000_000
"""Of the result. A parser copies elements, so a small page can give a huge one."""

Parts = Callable[[str], Iterable[tuple[str, bool]]]
"""Gives a text in pieces, each with whether it is to be marked."""

# Whether a page has one, and which, decides how browsers lay it out.
_DOCTYPE = re.compile(PROLOGUE + rb"""(<!doctype[\w\s"'/:.+-]*>)""", re.IGNORECASE | re.DOTALL)
_OWN_STYLE = (
    # Some pages stay invisible until a script has run.
    "<style>@layer{html,body{visibility:visible!important;opacity:1!important}}"
    # Icons get their size from style sheets, which are missing. The page's rules win over these.
    ":where(svg:not([width],[height])){width:1em;height:1em}"
    ":where(mark.warcdex){background:#fbeab4;color:#000}"
    ":where(a.warcdex){display:block;padding:.5em;border:1px dashed;overflow-wrap:anywhere}"
    ":where(pre.warcdex){white-space:pre-wrap;overflow-wrap:anywhere}</style>"
)
_CUT = "<p><b>This page is too large to be shown whole.</b></p>"


def rewritten(markup: bytes, url: str, link_to: Callable[[str], str], parts: Parts) -> str:
    """Takes UTF-8. `link_to` gives the place on this server that stands for a web address."""
    try:
        tree, is_cut = parse(markup)
    except TooDeepError:
        return _CUT
    stated = tree.css_first("base[href]")
    base = (stated and _resolved(url, stated.attributes["href"] or "")) or url[:MAX_URL]
    doctype = _DOCTYPE.match(markup[:SNIFFED_BYTES])
    written, length = [doctype[1].decode() if doctype else "", _OWN_STYLE], 0
    for piece in _Writer(base, link_to, parts).pieces(tree.root):
        length += len(piece)
        if length > MOST_CHARACTERS:
            is_cut = True
            break
        written.append(piece)
    return "".join(written) + _CUT * is_cut


def preformatted(text: str, parts: Parts) -> str:
    """A page that shows plain text."""
    # An escape has up to six characters.
    shown = text[: MOST_CHARACTERS // 6]
    page = f'<!doctype html>{_OWN_STYLE}<pre class="warcdex">{_marked(parts(shown))}</pre>'
    return page + _CUT * (shown != text)


class _Writer:
    def __init__(self, base: str, link_to: Callable[[str], str], parts: Parts) -> None:
        self._base, self._link_to, self._parts = base, link_to, parts
        self._styles = Styles()

    def pieces(self, root: LexborNode | None) -> Iterator[str]:
        # No recursion, as pages are nested deeper than Python goes.
        waiting: list[tuple[LexborNode | str | None, bool]] = [(root, True)]
        while waiting:
            node, may_mark = waiting.pop()
            if node is None or isinstance(node, str):
                yield node or ""
                continue
            waiting.append((node.next, may_mark))
            tag = (node.tag or "").lower()
            if node.is_text_node:
                text = node.text_content or ""
                yield _marked(self._parts(text)) if may_mark else escape(text)
            elif not node.is_element_node or tag in allowed.DROPPED:
                continue
            elif tag == "style":
                media = escape(node.attributes.get("media") or "all")
                yield f'<style media="{media}">{self._styles.sheet(node.text())}</style>'
            elif tag in ("frame", "iframe"):
                yield self._frame(node)
            else:
                if name := allowed.element_for(tag):
                    yield f"<{name}{self._attributes(name, node)}>"
                    waiting.append(("" if name in allowed.VOID else f"</{name}>", may_mark))
                waiting.append((node.first_child, may_mark and tag not in allowed.UNMARKED))

    def _attributes(self, tag: str, node: LexborNode) -> str:
        own = {name.lower(): value or "" for name, value in node.attributes.items()}
        kept = {
            name: self._styles.cleaned(value) if name in allowed.PAINTS else value
            for name, value in own.items()
            if allowed.is_allowed(name)
        }
        if tag in ("a", "area") and "href" in own:
            kept |= self._link(own["href"])
        elif tag == "img" and own.get("src", "")[:11].lower() == "data:image/":
            kept["src"] = own["src"]
        elif tag in allowed.CONTROLS:
            kept["disabled"] = ""
        return _written(kept)

    def _link(self, reference: str) -> dict[str, str]:
        if (reference := reference.strip()).startswith("#"):
            return {"href": reference}
        target = _resolved(self._base, reference)
        return {"href": self._link_to(target), "target": "_top"} if target else {}

    def _frame(self, node: LexborNode) -> str:
        """A link in its place, since a frameset has nothing else to show."""
        own = node.attributes
        target = own.get("src") and _resolved(self._base, own["src"] or "")
        if not target or {own.get("width"), own.get("height")} & {"0", "1"}:
            return ""
        link = {"class": "warcdex", "href": self._link_to(target), "target": "_top"}
        return f"<a{_written(link)}>Frame: {escape(target)}</a>"


def _resolved(base: str, reference: str) -> str:
    """Nothing unless it is http or https."""
    with suppress(ValueError):
        url: str = join_url(base, reference)
        if url.startswith(("http://", "https://")) and len(url) <= MAX_URL:
            return url.partition("#")[0]
    return ""


def _written(attributes: dict[str, str]) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())


def _marked(parts: Iterable[tuple[str, bool]]) -> str:
    return "".join(
        f'<mark class="warcdex">{escape(text)}</mark>' if is_match else escape(text)
        for text, is_match in parts
    )
