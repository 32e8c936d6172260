"""A page's own CSS, without what would fetch anything."""

import re
from typing import Any

import tinycss2
from tinycss2.ast import URLToken

MOST_PARSED = 500_000
"""Characters of one page's CSS. Only CSS that may hold an address is parsed."""

_MAY_FETCH = re.compile(r"url\(|src\(|image(?:-set)?\(|@import|\\", re.IGNORECASE)
# Inside a drawing, a style is parsed for tags and entities too.
_MARKUP = re.compile(r"\\?(<(?![\s=\d])|&(?=[#a-zA-Z]))")
_FETCHING = ("url", "src", "image", "image-set", "-webkit-image-set")
_IN_THE_PAGE = re.compile(r"#|data:", re.IGNORECASE)
# Not `none`, which a font's `src` does not take. The declaration keeps its colour and so on.
_NOTHING = URLToken(0, 0, "data:,", "url(data:,)")


class Styles:
    """Of one page."""

    def __init__(self) -> None:
        self._left = MOST_PARSED

    def cleaned(self, css: str) -> str:
        if not _MAY_FETCH.search(css):
            return css
        if len(css) > self._left:
            return ""
        self._left -= len(css)
        try:
            local: str = tinycss2.serialize(_local(tinycss2.parse_component_value_list(css)))
        except (RecursionError, ValueError):  # Endless brackets, or an endless number.
            return ""
        # An escape can name half a surrogate pair.
        return local.encode(errors="replace").decode()

    def sheet(self, css: str) -> str:
        """For a <style>, which no text in it can end."""
        # Old pages hide their styles in a comment, which the escape would spoil.
        css = css.replace("<!--", " ").replace("-->", " ")
        # Escapes change how CSS is read, and cleaning writes some of them out.
        return _escaped(self.cleaned(_escaped(css)))


def _escaped(css: str) -> str:
    return _MARKUP.sub(lambda found: f"\\{ord(found[1]):x} ", css)


def _local(tokens: list[Any]) -> list[Any]:
    kept, is_import = [], False
    for token in tokens:
        if is_import or (token.type == "at-keyword" and token.lower_value == "import"):
            is_import = token != ";"
        elif token.type == "error" or _fetches(token):
            kept.append(_NOTHING)
        else:
            if token.type == "function":
                token.arguments = _local(token.arguments)
            elif token.type.endswith("block"):
                token.content = _local(token.content)
            kept.append(token)
    return kept


def _fetches(token: Any) -> bool:
    if token.type == "url":
        return not _IN_THE_PAGE.match(token.value)
    if token.type != "function" or token.lower_name not in _FETCHING:
        return False
    given = [one for one in token.arguments if one.type != "whitespace"]
    return not (
        len(given) == 1 and given[0].type == "string" and _IN_THE_PAGE.match(given[0].value)
    )
