"""Markup for the text that a page holds only as data, for its scripts to draw."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from itertools import islice

import orjson

from indexer.extract.facts.linked_data import Node, is_article, listed, nodes_in, text_of, type_of
from indexer.extract.html.entities import attribute_text, unescaped
from indexer.extract.html.statements import LINKED_DATA, Statements
from indexer.extract.html.trimming import attributes_in
from indexer.extract.text import storable

_TEXTS = ("articleBody", "text", "reviewBody")
# The description of other things is a summary, or speaks of the site.
_DESCRIBED = (
    *("Book", "Course", "Event", "HowTo", "JobPosting", "Product", "ProductGroup", "Recipe"),
    "SoftwareApplication",
)
_PARTS = (
    *("recipeIngredient", "recipeInstructions", "step", "itemListElement", "liveBlogUpdate"),
    *("acceptedAnswer", "suggestedAnswer"),
)
_POSTS = ("DiscussionForumPosting", "SocialMediaPosting", "Question", "Answer", "Comment")
_MAX_DEPTH = 16

_TAG = re.compile(
    r"</(?:p|div|li|[uo]l|h[1-6]|a|b|i|em|strong|span|td|pre|code)>|<br ?/?>|<p>", re.I
)
_PRELOADED = re.compile(rb"""id=["']?data-preloaded\b""")


def embedded_markup(statements: Statements, markup: bytes) -> bytes:
    """Nothing if the page has no such text."""
    parts = list(_discourse_posts(markup))
    if not parts:
        for node in nodes_in(statements.values.get(LINKED_DATA, ())):
            parts += _parts_of(node, _MAX_DEPTH) if _is_content(node) else ()
    # Pages repeat their data, and the variants of a product their description.
    return storable("".join(dict.fromkeys(parts))).encode()


def _is_content(node: Node) -> bool:
    type = type_of(node)
    return is_article(type) or type in _DESCRIBED or type.endswith(("Page", "Review"))


def _parts_of(node: Node, depth: int) -> list[str]:
    type = type_of(node)
    keys = (*_TEXTS, "description") if type in _DESCRIBED else _TEXTS
    text = next(filter(None, (text_of(node.get(key)) for key in keys)), "")
    parts = [_as_markup(text)] if text else []
    # A forum's replies are its content, and an article's comments are not.
    for key in (*_PARTS, "comment") if type in _POSTS else _PARTS:
        for part in listed(node.get(key)):
            if isinstance(part, str):
                parts.append(_as_markup(part))
            elif isinstance(part, dict) and depth:
                parts += _parts_of(part, depth - 1)
    name = text_of(node.get("headline") or node.get("name"))
    if parts and name and not text.startswith(name) and (depth == _MAX_DEPTH or not text):
        parts.insert(0, _heading(name, 1 if depth == _MAX_DEPTH else 2))
    return parts


def _heading(text: str, level: int) -> str:
    return f"<h{level}>{escape(unescaped(text))}</h{level}>"


def _as_markup(text: str) -> str:
    """It may be HTML, HTML that was escaped once more, or plain text."""
    if _TAG.search(text) or _TAG.search(text := unescaped(text)):
        return f"<section>{text}</section>"
    return "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())


def _discourse_posts(markup: bytes) -> Iterator[str]:
    """Discourse has JSON in an attribute or a script, and in that its topic as JSON again."""
    for found in islice(_PRELOADED.finditer(markup), 1):
        end = markup.find(b">", found.end())
        value = attributes_in(markup[found.start() : end]).get(b"data-preloaded")
        data = attribute_text(value) if value else markup[end + 1 : markup.find(b"</script", end)]
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            for key, stored in orjson.loads(data).items():
                if key.removeprefix("topic_").isdigit():
                    topic = orjson.loads(stored)
                    yield _heading(topic["title"], 1)
                    for post in topic["post_stream"]["posts"]:
                        if post.get("cooked") and not post.get("hidden"):
                            yield f"<section>{post['cooked']}</section>"
