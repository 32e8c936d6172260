"""How both walks write text whose meaning a browser shows by place and style alone."""

import re
from functools import lru_cache
from unicodedata import category

from indexer.extract.html.layout import FENCES, FIRST_WIDE, STRUCK_FENCE, SUB, SUP
from indexer.extract.html.marks import bits

ENDED, BEGUN, LINK_ENDED, LINK_BEGUN, CONTROL_EDGE, RAISED = (1 << bit for bit in range(6))
"""What lies between two texts."""
TELLING_MARKS = bits("former icon")
LONGEST_REWRITTEN = 40
"""Characters, both of the text and of what is shown of the text before it."""

_ICON_FONT = bits("icon material")
_FORMER_PRICE = bits("former price")
_BETWEEN_ELEMENTS, _BETWEEN_LINKS = ENDED | BEGUN, LINK_ENDED | LINK_BEGUN
_ICON_NAME = re.compile("[a-z][a-z_0-9]*")
_CURRENCY = "[$¢-¥₠-⃀]"
_PRICE = re.compile(rf"{_CURRENCY} ?\d|\d ?{_CURRENCY}|\d[.,]\d\d\b")
_WHOLE_PRICE = re.compile(rf"{_CURRENCY} ?(?:\d+|\d{{1,3}}(?:,\d{{3}})+)$")
# As in 1st, XIXe, No and Mme: what may stand before an ending, and the ending.
_ORDINAL = re.compile(r"(?:\d|\b[IVX]+|\b[NM]|\bn)$")
_ENDING = re.compile(r"(?:st|nd|rd|th|[eè]?(?:re|me)s?|ers?|nde?|lle|[eoaºª]s?)\.?", re.I)
_ONE_TERM = re.compile(r"[-+−–]?(?:\d+(?:[.,]\d+)*|\w)|\d*[-+−–]|\(.*\)")
_LABEL = re.compile(r"[\w,–-]+")


@lru_cache(4096)
def stand_apart(left: str, right: str, edge: int) -> bool:
    """Whether two characters with only tags between them belong to different words.

    Minified pages leave the space between links and labels to their style sheets.
    """
    is_word = right.isalnum()
    if not is_word and category(right) != "Sc":
        return False
    if edge & _BETWEEN_LINKS == _BETWEEN_LINKS:
        return True
    if max(ord(left), ord(right)) >= FIRST_WIDE:
        return False
    if edge & RAISED or (edge & CONTROL_EDGE and left.isalnum()):
        return True
    if left.islower() and right.isupper():
        return True
    if edge & _BETWEEN_ELEMENTS != _BETWEEN_ELEMENTS:
        return False
    if right.isupper():
        return left.isdigit() or left in ".:!?)%"
    return left.isalnum() if not is_word else right.isdigit() and (left.islower() or left.isdigit())


def rewritten(before: str, text: str, kind: int, marks: int, is_link: bool) -> str:
    """The short text of a `sup`, a `sub` or an element with `TELLING_MARKS`.

    `before` is what stands before it in its block, and `is_link` says that a link begins with it.
    """
    if any(fence in text for fence in FENCES):
        return text
    if marks & _ICON_FONT == _ICON_FONT and _ICON_NAME.fullmatch(text):
        return ""
    if marks & _FORMER_PRICE == _FORMER_PRICE and _PRICE.search(text):
        return f"{STRUCK_FENCE}{text}{STRUCK_FENCE}"
    if kind == SUP:
        return _raised(before, text, is_link)
    # H2O reads well, but the base of a number would read as its last digit.
    return f"_{text}" if kind == SUB and before[-1:].isdigit() and text[0].isdigit() else text


def _raised(before: str, text: str, is_link: bool) -> str:
    if is_link:
        return f"[{text}]" if _LABEL.fullmatch(text) else text
    if not before or before[-1].isspace() or text[0] == "[":
        return text
    if text in ("TM", "SM"):
        return "™" if text == "TM" else "℠"
    if len(text) == 2 and text.isdigit() and _WHOLE_PRICE.search(before):
        return f".{text}"
    is_sign = not (any(map(str.isalnum, text)) or text in "-+−")
    is_fraction = text[0] in ".," and before[-1].isdigit()
    if is_sign or is_fraction or (_ENDING.fullmatch(text) and _ORDINAL.search(before)):
        return text
    return f"^{text}" if _ONE_TERM.fullmatch(text) else f"^({text})"
