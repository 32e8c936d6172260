"""Text as CommonMark with GitHub's tables and strikethrough, escaped only where it would change."""

import re

# Each branch begins with its sign, which lets a search skip the other characters quickly.
_INLINE = re.compile(
    r"[`*~\\\]<&_](?:(?<=[`*~])|(?<=\\)(?![^\W_])|(?<=\])(?=[(:])|(?<=<)(?! )|(?<=&)(?=#?\w+;)"
    r"|(?<=_)(?:(?<![^\W_]_)|(?![^\W_])))"
)
_LINE_START = re.compile(r"\n(?:[0-9]{1,9}(?=[.)](?!\S))|(?=[>=|]|[-+:#](?![^\W_])))")
_INDENT = re.compile(r"\n[ \t]+")
_LINE_END = re.compile("\r\n?")
_BACKTICKS = re.compile("`+")
# To a parser that knows no formulas these would begin a tag or a link. TeX ignores the space.
_MARKUP_IN_TEX = re.compile(r"<(?! )|\](?=[(:])")


def escaped(text: str) -> str:
    """Plain paragraphs. Their lines lose their indents, which would make them code."""
    lines = _INDENT.sub("\n", "\n" + _LINE_END.sub("\n", text))[1:]
    return escaped_line_starts(escaped_inline(lines))


def escaped_inline(text: str) -> str:
    return _INLINE.sub(lambda sign: "\\" + sign[0], text)


def escaped_line_starts(text: str) -> str:
    return _LINE_START.sub(lambda start: start[0] + "\\", "\n" + text)[1:]


def code_span(code: str) -> str:
    fence, space = _backticks(code, 1), " " * ("`" in (code[:1], code[-1:]))
    return f"{fence}{space}{code}{space}{fence}"


def code_block(code: str, language: str) -> str:
    fence = _backticks(code, 3)
    return f"{fence}{language}\n{_LINE_END.sub(chr(10), code)}\n{fence}"


def formula(tex: str, stands_alone: bool) -> str:
    fence = "$$" if stands_alone else "$"
    # TeX sets a backtick as this quotation mark.
    return fence + _MARKUP_IN_TEX.sub(r"\g<0> ", tex).replace("`", "‘") + fence


def _backticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _BACKTICKS.findall(code))])
