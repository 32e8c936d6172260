"""The words that an index leaves out."""

import re
from os import PathLike
from pathlib import Path

from w3lib.encoding import read_bom
from xopen import xopen

from indexer.document.errors import SetupError
from indexer.postings.words import sought_words

MAX_FILE_BYTES = 2**20

_ENGLISH = """
    a an the this that these those such some any each
    i me my we our you your he him his she her it its they them their
    what which who whom whose when where why how there
    am is are was were be been being has have had do does did
    can could shall should will would must
    and or but nor if then than so as because while whether not no
    about at by for from in into of on onto to upon with
    s t
"""
# Snowball's own lists have comments after a bar.
_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|\||//).*|^\s*(?:;|sep=).*", re.MULTILINE)
_HEADER = re.compile(r"\A\W*(?:stop[ _-]?(?:words?|list)|words?|terms?|tokens?)\W*$", re.I | re.M)


def stop_words_from(choice: str | PathLike[str] | None) -> frozenset[str]:
    """Those of a file, or none for the word `none`. Without a choice, English ones."""
    if choice is None:
        return frozenset(_ENGLISH.split())
    if str(choice).lower() == "none":
        return frozenset()
    text = _HEADER.sub("", _COMMENT.sub("", _text(Path(choice).expanduser())))
    entries = re.split(r"[\s,;，、]+", text)
    return frozenset(word for entry in entries for _, word in sought_words(entry))


def _text(path: Path) -> str:
    def fault(cause: str) -> SetupError:
        return SetupError(f"Cannot use the stop words in {path}: {cause}.")

    try:
        with path.open("rb") as stored, xopen(stored, "rb", threads=0) as file:
            content: bytes = file.read(MAX_FILE_BYTES + 1)
    except Exception as error:  # Each decompressor has errors of its own.
        cause = getattr(error, "strerror", None) or error
        raise fault(f"{cause}. Give --stop-words a file, or the word none") from None
    if len(content) > MAX_FILE_BYTES:
        raise fault(f"it is over {MAX_FILE_BYTES >> 20} MiB. Give a list of words")
    text = "\n".join(content.decode(read_bom(content)[0] or "utf-8", "replace").splitlines())
    if damage := re.search("[\0\ufffd]", text):
        line = text.count("\n", 0, damage.start()) + 1
        raise fault(f"line {line} is not UTF-8 text. Save the file as UTF-8")
    return text.replace("\ufeff", "")
