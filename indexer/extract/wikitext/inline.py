"""Markup inside a line, and the punctuation that its removal strands."""

import re

from indexer.extract.wikitext.marks import BREAK, CAPTION_END, CAPTION_START, NOTHING, decode

_BLOCK_TAGS = "p|div|center|blockquote|poem|hr|h[1-6]|[oud]l|li|d[dt]|table|caption|tr"
_SPACING_TAGS = "br|t[dh]"
# Any other word in angle brackets is text, as it is for MediaWiki.
_OTHER_TAGS = (
    "[abiqsu]|abbr|bd[io]|big|cite|code|data|del|dfn|em|font|ins|kbd|mark|r[bpt]|rtc|ruby|samp|small"
    "|span|strike|strong|su[bp]|time|tt|var|wbr|t(?:body|head|foot)"
    "|nowiki|pre|ref|references|math|gallery|source|syntaxhighlight"
)
# These may stand before the markup that begins a line.
_UNSEEN_TAGS = "noinclude|onlyinclude|includeonly|section|templatestyles|translate|tvar|languages"
_TAG = re.compile(
    rf"</?(?:({_BLOCK_TAGS})|({_SPACING_TAGS})|({_OTHER_TAGS})|{_UNSEEN_TAGS})(?:[\s/][^<>]*+)?>",
    re.IGNORECASE,
)
_POWER = re.compile(r"<sup>(?<=[0-9]<sup>)(?=[-−+]?[0-9]|&minus;)")
_WEB_LINK = re.compile(
    r"\[(?:(?:https?:|ftps?:|ircs?:)?//|mailto:|news:)[^][\s<\"]*+ *+"
    r"((?:[^][\n]++|\[[^][\n]*+\])*+)(\]?)",
    re.IGNORECASE,
)
_SWITCH = re.compile(r"__([^\W_]++(?:_[^\W_]++){0,4})__")
_VARIANTS = re.compile(r"-\{(?:([A-Za-z-])\|)?([^{}]*+)\}-")
_FIRST_VARIANT = re.compile(r"\s*+[a-z]{2,3}(?:-[a-zA-Z]++)?\s*+:([^;]*+)")
_QUOTES = re.compile("(''+)")
_SPACES = re.compile("  +")
_BRACKETS = [re.compile(rf"\{a}[^\{a}\{b}\n]*+\{b}") for a, b in ("()", "（）", "[]")]
_STRANDED = " ,;:，；：、"
_SPACE_BEFORE_STOP = re.compile(r" (?:(?<=[,;] )[,;](?= )|(?=[,.](?:\s|$)))")
_COMMA_BEFORE_STOP = re.compile(r",(?=,|\.(?:\s|$))")


def strip_markup(text: str) -> str:
    """All but bold and italics, which are counted by the line."""
    if "<" in text:
        text = _TAG.sub(_in_place_of_tag, _POWER.sub("^", text))
    text = _WEB_LINK.sub(r"\1", text)
    text = _SWITCH.sub(lambda word: "" if word[1].isupper() else word[0], text)
    if "}-" in text:
        text = _VARIANTS.sub(_one_variant, text)
    return text.replace("&nbsp;", " ").replace("\xa0", " ").replace("\t", " ")


def strip_quotes(line: str) -> str:
    if "'''" not in line:
        return line.replace("''", "")
    pieces = _QUOTES.split(line)
    runs = [len(run) for run in pieces[1::2]]
    pieces[1::2] = ["'" if run == 4 else "" for run in runs]
    italics, bolds = sum(run == 2 or run > 4 for run in runs), sum(run > 2 for run in runs)
    if italics % 2 and bolds % 2 and 3 in runs:
        # One of the bolds is an apostrophe and italics, as in ''Iliad'''s and l'''Iliade''.
        places = [2 * place + 1 for place, run in enumerate(runs) if run == 3]
        after_words = (place for place in places if pieces[place - 1][-1:].strip())
        pieces[next(after_words, places[0])] = "'"
    return "".join(pieces)


def plain(label: str) -> str:
    if "<" in label or "-{" in label:
        label = strip_markup(label)
    for mark in (BREAK, CAPTION_START, CAPTION_END):
        label = label.replace(mark, " ")
    return " ".join(decode(strip_quotes(label)).split())


def tidy(text: str) -> str:
    text = text.replace(NOTHING, "")
    for brackets in _BRACKETS:
        text = brackets.sub(_trimmed, text)
    if "(" in text:  # Removing an inner pair may have emptied an outer one.
        text = text.replace(" ()", "").replace(" ( )", "")
    return _COMMA_BEFORE_STOP.sub("", _SPACE_BEFORE_STOP.sub("", _SPACES.sub(" ", text)))


def _in_place_of_tag(tag: re.Match[str]) -> str:
    return BREAK if tag[1] else " " if tag[2] else NOTHING if tag[3] else ""


def _one_variant(rule: re.Match[str]) -> str:
    """Wikis with several scripts write -{zh-hans:…; zh-hant:…}-, or -{…}- to keep one."""
    if rule[1] in ("H", "T", "-"):
        return ""
    first = _FIRST_VARIANT.match(rule[2])
    return first[1] if first else rule[2]


def _trimmed(brackets: re.Match[str]) -> str:
    whole = brackets[0]
    if inside := whole[1:-1].strip(_STRANDED):
        return whole[0] + inside + whole[-1]
    start = brackets.start()
    is_code = whole in ("()", "[]") and brackets.string[start - 1 : start].isalnum()
    return whole if is_code else ""
