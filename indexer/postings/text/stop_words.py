"""The words that an index leaves out."""

import logging
import re
from os import PathLike
from pathlib import Path

from w3lib.encoding import read_bom
from xopen import xopen

from indexer.common.errors import SetupError
from indexer.common.storage import user_path
from indexer.postings.text.english import STOP_WORDS
from indexer.postings.text.words import sought_words, words_in

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 2**20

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
    lines = _COMMENT.sub("", _FENCE.sub("", _text(user_path(choice)))).strip().splitlines()
    entries = re.split(r"[\s,;，、]+", " ".join(_without_header(lines)))
    words = frozenset(word for entry in entries for _, word in sought_words(entry))
    if not words:
        logger.warning("%s holds no stop word, so every word is indexed.", choice)
    return words


def _without_header(lines: list[str]) -> list[str]:
    """Of a table, only the column of words. Its header is the first line, or follows a title."""
    for number, line in enumerate(lines[:-1][:_TITLE_LINES]):
        if number and words_in(lines[number - 1]):
            continue
        for column, name in enumerate(_CELL_END.split(line)):
            if _COLUMN_NAME.fullmatch(name):
                rows = map(_CELL_END.split, lines[number + 1 :])
                return [row[column] for row in rows if column < len(row)]
    return lines


def _text(path: Path) -> str:
    def fault(cause: str) -> SetupError:
        return SetupError(f"Cannot use the stop words in {path}: {cause}.")

    try:
        with path.open("rb") as stored, xopen(stored, "rb", threads=0) as file:
            content: bytes = file.read(MAX_FILE_BYTES + 1)
    except Exception as error:  # Each decompressor has errors of its own.
        cause = getattr(error, "strerror", None) or error
        raise fault(f"{cause}. Give `stop_words` a file, or the word none") from None
    if len(content) > MAX_FILE_BYTES:
        raise fault(f"it is over {MAX_FILE_BYTES >> 20} MiB. Give a list of words")
    text = "\n".join(content.decode(read_bom(content)[0] or "utf-8", "replace").splitlines())
    if damage := re.search("[\0\ufffd]", text):
        line = text.count("\n", 0, damage.start()) + 1
        raise fault(f"line {line} is not UTF-8 text. Save the file as UTF-8")
    return text.replace("\ufeff", "")
