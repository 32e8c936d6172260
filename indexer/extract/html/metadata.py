"""What a page says about itself: title, description and keywords."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from indexer.extract.html.entities import attribute_text
from indexer.extract.html.statements import Statements
from indexer.extract.text import cut_at_word, squeeze

MAX_TITLE = 1000
MAX_DESCRIPTION = 1000
MAX_KEYWORDS = 1000

_KEYWORD_SEPARATOR = re.compile("[,;，；、،]")


class Metadata(NamedTuple):
    title: str
    description: str
    keywords: list[str]
    is_title_cut: bool = False


def read_metadata(tree: LexborHTMLParser, statements: Statements) -> Metadata:
    def meta(name: str) -> str:
        for value in statements.values.get(name, ()):
            if text := squeeze(attribute_text(value)):
                return text
        return ""

    known: dict[int, bool] = {}
    titles = (squeeze(node.text()) for node in _titles(tree) if not _in_drawing(node, known))
    title = next(filter(None, titles), "") or meta("og:title")
    return metadata_of(title, meta("description") or meta("og:description"), meta("keywords"))


def metadata_of(title: str, description: str, keywords: str) -> Metadata:
    listed = _KEYWORD_SEPARATOR.split(cut_at_word(keywords, MAX_KEYWORDS))
    return Metadata(
        cut_at_word(title, MAX_TITLE),
        cut_at_word(description, MAX_DESCRIPTION),
        list(dict.fromkeys(filter(None, map(str.strip, listed)))),
        len(title) > MAX_TITLE,
    )


def _titles(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    # It is nearly always in the head, which spares a search of the whole tree.
    yield from (node for node in tree.head.iter() if node.tag == "title") if tree.head else ()
    yield from tree.tags("title")


def _in_drawing(node: LexborNode, known: dict[int, bool]) -> bool:
    """`known` has the answers for ancestors, which many titles may share."""
    path, ancestor = [], node.parent
    while ancestor and ancestor.tag != "svg" and ancestor.mem_id not in known:
        path.append(ancestor.mem_id)
        ancestor = ancestor.parent
    answer = ancestor is not None and known.get(ancestor.mem_id, True)
    known.update(dict.fromkeys(path, answer))
    return answer
