"""The words that an index leaves out."""

import logging
import re
from os import PathLike

from indexer.common.storage import user_path
from indexer.common.text_files import pieces_at, read_text, using
from indexer.postings.text.words import sought_words, words_in

logger = logging.getLogger(__name__)

_FUNCTION_WORDS = """
    a an the this that these those such some any each
    i me my we our you your he him his she her it its they them their
    what which who whom whose when where why how there
    am is are was were be been being has have had do does did
    can could shall should will would must
    and or but nor if then than so as because while whether not no
    about at by for from in into of on onto to upon with
    s t
"""
STOP_WORDS = _FUNCTION_WORDS.split()

_MAX_MIB = 1

# Snowball's own lists have comments after a bar.
_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|\||//).*|^\s*(?:;|sep=).*", re.MULTILINE)
_FENCE = re.compile(r"^```.*", re.MULTILINE)
_COLUMN_NAME = re.compile(r"\W*(?:stop[ _-]?(?:words?|list)|words?|terms?|tokens?)\W*", re.I)
_CELL_END = re.compile(r"[,;\t]")
_TITLE_LINES = 5


def stop_words_from(choice: str | PathLike[str] | None) -> frozenset[str]:
    """Those of a file, or none for the word `none`. Without a choice, English ones."""
    if choice is None:
        return frozenset(STOP_WORDS)
    if str(choice).lower() == "none":
        return frozenset()
    with using(f"the stop words in {choice}"):
        pieces = pieces_at(user_path(choice), "Give `stop_words` a file, or the word none")
        text = read_text(pieces, _MAX_MIB)
    lines = _COMMENT.sub("", _FENCE.sub("", text)).strip().splitlines()
    entries = re.split(r"[\s,;，、]+", " ".join(_without_header(lines)))
    words = frozenset(word for entry in entries for _, word in sought_words(entry))
    if not words:
        logger.warning("%s holds no stop word, so every word is indexed.", choice)
    return words


def _without_header(lines: list[str]) -> list[str]:
    """Of a table, only the column of words. Its header is the first line, or follows a title."""
    for number, line in enumerate(lines[:-1][:_TITLE_LINES]):
        # In a list, "word" may be one of the words. Counts show that it is a table.
        has_counts = any(cell.strip().isdecimal() for cell in _CELL_END.split(lines[number + 1]))
        if number and words_in(lines[number - 1]) and not (has_counts and _CELL_END.search(line)):
            continue
        for column, name in enumerate(_CELL_END.split(line)):
            if _COLUMN_NAME.fullmatch(name):
                rows = map(_CELL_END.split, lines[number + 1 :])
                return [row[column] for row in rows if column < len(row)]
    return lines
