"""Which hidden elements hold text that a visitor gets to see. Spam and dialogs do not."""

import re
from dataclasses import dataclass

from indexer.extract.html.layout import Hidden, Layout, linked_characters
from indexer.extract.html.marks import bits

_ASIDES = bits("advert consent navigation notice status")
_AROUND_ASIDES = bits("advert consent navigation notice")
_DIALOGS = bits("consent field form notice")
_DISCLOSED = bits("disclosure entrance")
_WRAPPING = bits("article content landmark wrapper")
_HEART = bits("headline landmark")
_SCRIPTLESS = bits("scriptless")
_OFFERS_MORE = re.compile(
    r"(?:…|\.\.\.|\b(?:more|expand|mehr(?: \w+)?|weiterlesen|suite|plus|más|mais|più|więcej|далее"
    r"|полностью|подробнее)|更多|全文|続きを読む)\W*$",
    re.I,
)
_MANY_LINKS = 0.5
_FEW_LINKS = 0.1
# Longer than a request to turn scripts on.
_LEAST_SCRIPTLESS = 330
_LEAST_WRAPPED = 100
_EMPTY_PAGE = 400


@dataclass
class Revealing:
    """Decides for one page. The first walk shows what a click opens, and weighs the rest."""

    shows_wrappers: bool = False
    shows_others: bool = False
    in_wrappers: int = 0
    in_others: int = 0

    def __call__(self, hidden: Hidden) -> bool:
        marks, prose = hidden.marks, hidden.size - hidden.linked
        if marks & _SCRIPTLESS:
            if prose < _LEAST_SCRIPTLESS:
                return False
        elif marks & _ASIDES or hidden.outer_marks & _AROUND_ASIDES:
            return False
        elif _opens_on_a_click(hidden):
            return True
        if prose < _LEAST_WRAPPED:
            return False
        if hidden.inner_marks & _HEART or (
            marks & _WRAPPING and _has_links_under(hidden, _FEW_LINKS)
        ):
            self.in_wrappers += prose
            return self.shows_wrappers
        if not _has_links_under(hidden, _MANY_LINKS):
            return False
        self.in_others += prose
        return self.shows_others

    def shows_more_after(self, layout: Layout) -> bool:
        """Whether most of the page waits for a script, so that another walk is due."""
        if not (self.in_wrappers or self.in_others):
            return False
        shown = sum(map(len, layout.blocks)) - linked_characters(layout)
        before = self.shows_wrappers, self.shows_others
        self.shows_wrappers |= self.in_wrappers > shown
        self.shows_others |= shown < _EMPTY_PAGE and self.in_others > 2 * shown + self.in_wrappers
        self.in_wrappers = self.in_others = 0
        return before != (self.shows_wrappers, self.shows_others)


def _opens_on_a_click(hidden: Hidden) -> bool:
    if (hidden.marks | hidden.inner_marks) & _DIALOGS:
        return False
    if hidden.marks & _DISCLOSED:
        return _has_links_under(hidden, _MANY_LINKS)
    return _has_links_under(hidden, _FEW_LINKS) and bool(_OFFERS_MORE.search(hidden.before))


def _has_links_under(hidden: Hidden, share: float) -> bool:
    return hidden.linked < share * hidden.size
