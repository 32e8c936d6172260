"""Tells the elements that surround content: menus, footers, notices and the like."""

import re

from selectolax.lexbor import LexborNode

_TAGS = frozenset(("aside", "dialog", "figcaption", "footer", "form", "nav", "select", "textarea"))
_ROLES = frozenset(
    ("alertdialog", "banner", "complementary", "contentinfo", "dialog", "menu", "navigation")
)
_NAMES = """
    ad ads advert advertisement advertising author banner bio breadcrumb breadcrumbs byline caption
    comment commentlist comments consent cookie cookies copyright credit cta disclaimer footer gdpr
    login masthead menu meta modal nav navbar navfooter navheader navigation newsletter overlay
    pager pagination popular popup print promo recommended related relatedposts respond search
    share sharing sidebar signup skip social sponsor sponsored subscribe subscription tags toolbar
    trending
"""
_NAME_WORDS = frozenset(_NAMES.split())
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")
# Such a class tells what an element has or is about (`has-sidebar`, `tag-cookies`), not what it is.
_TRAIT = re.compile(r"(?<!\S)(?:category|has|no|tag|with)[-_]\S*")


def is_furniture(node: LexborNode) -> bool:
    """By its tag or its role."""
    return node.tag in _TAGS or node.attrs.get("role") in _ROLES


def is_named_as_furniture(node: LexborNode) -> bool:
    """By the words in its class and id."""
    names = f"{node.attrs.sget('class')} {node.id or ''}"
    return _has_name_word(names) and _has_name_word(_TRAIT.sub("", names))


def _has_name_word(names: str) -> bool:
    return not _NAME_WORDS.isdisjoint(map(str.lower, _WORD.findall(names)))
