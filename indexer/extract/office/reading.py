"""The text of an office document. Only the process in process.py imports this."""

from collections.abc import Iterable, Iterator
from typing import cast

import anydoc
from anydoc import Block, Inline

from indexer.document.tally import Skip
from indexer.extract.office import package, rtf
from indexer.extract.office.limits import MAX_CHARACTERS
from indexer.extract.office.process import Read

_LONG = f"the document has over {MAX_CHARACTERS:,} characters, and the rest is left out"
_SHEETS = ("xlsx", "ods")


def read_office(kind: str, body: bytes) -> Read | Skip:
    try:
        return _read(kind, body)
    except anydoc.ResourceLimitError as error:
        return Skip.TOO_DEEP if "depth" in error.limit else Skip.TOO_LARGE
    except MemoryError:
        raise
    except BaseException:  # A panic in Rust is no Exception.
        return Skip.OFFICE_UNREADABLE


def _read(kind: str, body: bytes) -> Read | Skip:
    if kind == "rtf":
        stated = {name: [_rtf_text(text)] for name, text in rtf.stated_texts(body)}
        stated["created"], cut = rtf.created(body), ""
        body = rtf.with_deletions_struck(body)
    else:
        body, stated, cut = package.prepared(body, kind)
    document = anydoc.to_document(body, cast(anydoc.Format, kind))
    blocks = [*document.blocks, *(block for note in document.notes for block in note.blocks)]
    walk, pieces, length = _Walk(drops_struck=kind == "rtf"), [], 0
    for piece in walk.pieces(blocks):
        pieces.append(piece)
        if (length := length + len(piece)) > MAX_CHARACTERS:
            cut = _LONG
            break
    text = "".join(pieces)[:MAX_CHARACTERS].strip()
    if cut and not text:
        return Skip.OFFICE_UNREADABLE if cut == package.BROKEN else Skip.TOO_LARGE
    # A sheet's name says too little to be a title.
    opens = walk.headings and kind not in _SHEETS and text.partition("\n\n")[0] == walk.headings[0]
    return Read(text, walk.headings, walk.headings[0] if opens else "", stated, cut)


def _rtf_text(body: bytes) -> str:
    return "".join(_Walk(drops_struck=False).pieces(anydoc.to_document(body, "rtf").blocks))


class _Walk:
    """Paragraphs, rows and cells are set apart as in the text of a web page."""

    def __init__(self, drops_struck: bool) -> None:
        self.headings: list[str] = []
        self._drops_struck = drops_struck

    def pieces(self, blocks: Iterable[Block]) -> Iterator[str]:
        for block in blocks:
            if table := block.table:
                for row in table.grid:
                    cells = (self._in_one_line(slot.cell.blocks) for slot in row if slot.cell)
                    if line := "\t".join(filter(None, cells)):
                        yield f"{line}\n"
                yield "\n"
            elif listing := block.list:
                yield from self.pieces(each for item in listing.items for each in item.blocks)
            elif inner := block.blocks:
                yield from self.pieces(inner)
            elif text := (block.text or self._text(block.content or ())).strip():
                if block.kind == "heading":
                    self.headings.append(text)
                yield f"{text}\n\n"

    def _in_one_line(self, blocks: list[Block]) -> str:
        return " ".join("".join(self.pieces(blocks)).split()) if blocks else ""

    def _text(self, inlines: Iterable[Inline]) -> str:
        parts = []
        for inline in inlines:
            if inline.kind == "line_break":
                parts.append("\n")
            elif inline.kind == "link":
                parts.append(self._text(inline.content or ()))
            elif not (self._drops_struck and inline.style and inline.style.strike):
                parts.append(inline.text or "")
        # A soft hyphen hides a word from search.
        return "".join(parts).replace("\xad", "")
