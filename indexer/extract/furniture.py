"""Tells the elements that surround content: menus, footers, notices and the like."""

import re
from functools import lru_cache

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


def is_furniture(node: LexborNode, by_name: bool) -> bool:
    """By its tag and its role, and if asked by the words in its class and id."""
    if node.tag in _TAGS:
        return True
    attribute = node.attributes.get
    if attribute("role") in _ROLES:
        return True
    return by_name and (_names_furniture(attribute("class")) or _names_furniture(attribute("id")))


# The rows and cards of a page share their classes.
@lru_cache(maxsize=256)
def _names_furniture(names: str | None) -> bool:
    return names is not None and _has_name_word(names) and _has_name_word(_TRAIT.sub("", names))


def _has_name_word(names: str) -> bool:
    return not _NAME_WORDS.isdisjoint(map(str.lower, _WORD.findall(names)))
