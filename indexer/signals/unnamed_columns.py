"""What follows the id in a file of anchors, where no header says so."""

import re
from typing import NamedTuple

from indexer.common.id_tables import URL, shape_of
from indexer.common.text_files import BadLine
from indexer.signals.numbers import NUMBER, count_in

# So many rows of one make are a table's columns, and no longer chance.
_FEW_ROWS, _MANY_ROWS = 3, 10
_RANK = re.compile(r"-?\d*\.\d+(?:e[-+]?\d+)?", re.IGNORECASE)
_DRESSING = re.compile(r"^\w+://(?:www\.)?|/$")

Row = tuple[int, list[str]]


class Unnamed(NamedTuple):
    has_urls: bool
    """Twente's files have the page's URL ahead of all its anchors."""
    count_at: int | None = None
    """Among the cells after the id: the first or the last."""


def find_unnamed(rows: list[Row], separator: str, has_header: bool) -> Unnamed:
    """From the first rows. Raises BadLine where they can be read in two ways."""
    if not rows:
        return Unnamed(has_urls=False)
    number, table = rows[0][0], [cells for _, cells in rows]

    def unclear(problem: str, *names: str) -> BadLine:
        example = separator.join(names)
        return BadLine(number, f"{problem}; name the columns in a first line, such as {example!r}")

    if len(table) >= _MANY_ROWS and all(_RANK.fullmatch(" ".join(c[1:]).strip()) for c in table):
        raise BadLine(number, "it holds a rank, as all the first lines do, not an anchor")
    turned = all(_is_id(c[-1]) and not (_is_id(c[0]) or _is_number(c[-1])) for c in table)
    if turned and len(table) >= _FEW_ROWS and not has_header:
        raise unclear("the anchor may stand before its page", "anchor", "id")
    with_url = [cells for cells in table if len(cells) > 1 and URL.match(cells[1])]
    has_urls = _most(len(with_url), table) and any(len(cells) > 2 for cells in with_url)
    is_regular = len(set(map(len, table))) == 1 and (
        len(table) >= _FEW_ROWS or len({cells[0] for cells in table}) < len(table)
    )
    # In Twente's files any anchor may be an address or a number, so only whole columns count.
    starts = [cells[:2] if has_urls else cells for cells in table]
    may_lack_text = has_urls or (is_regular and not has_header)
    links = [c for c in starts if _has_two_ends(c) and (may_lack_text or _has_more(c, has_header))]
    if _most(len(links), table) or (has_urls and is_regular and all(map(_has_two_ends, table))):
        raise unclear(
            "two columns could be the page that is linked to", "source", "target", "anchor"
        )
    if has_urls:
        if is_regular and any(all(_is_number(c[2:][end]) for c in table) for end in (0, -1)):
            raise unclear("a column of numbers may hold counts", "id", "url", "anchor", "count")
        return Unnamed(has_urls=True)
    doubt = unclear("its numbers may be counts or anchors", "id", "anchor", "count")
    count_at = _count_column([cells[1:] for cells in table], separator, doubt)
    may_be_id = count_at == 0 and all(cells[0].isdecimal() for cells in table)
    if may_be_id or (not has_header and _has_spaced_counts(table)):
        raise doubt
    return Unnamed(False, count_at)


def _most(count: int, table: list[list[str]]) -> bool:
    return count * 2 > len(table)


def _is_id(cell: str) -> bool:
    return bool(URL.match(cell) or re.fullmatch(r"\s*(?=\S*\d)\S+\s*", cell))


def _has_two_ends(cells: list[str]) -> bool:
    """Whether a row names two pages in the same way."""
    words = [word for cell in cells for word in cell.split()[:1]]
    addresses = {_DRESSING.sub("", word.lower()) for word in words if URL.match(word)}
    shape = shape_of(cells[0])
    ids = {word for word in words if shape != "0" and shape_of(word) == shape}
    return len(addresses) > 1 or len(ids) > 1


def _has_more(cells: list[str], has_header: bool) -> bool:
    """Than an id and an anchor that is an address."""
    return len(cells) > 2 or (not has_header and len(cells[1].split()) > 1)


def _count_column(table: list[list[str]], separator: str, doubt: BadLine) -> int | None:
    """The end at which every row has a whole number, beside one text."""
    if not (ends := _numeric_ends(table, separator)):
        return None
    whole = [end for end in ends if all(len(c) > 1 and count_in(c[end]) is not None for c in table)]
    if len(whole) != 1:
        raise doubt
    texts = [cells[:-1] if whole[0] else cells[1:] for cells in table]
    if _numeric_ends(texts, separator) or (separator == "\t" and max(map(len, texts)) > 1):
        raise doubt
    return whole[0]


def _numeric_ends(table: list[list[str]], separator: str) -> list[int]:
    if separator == "\t":
        table = wide = [cells for cells in table if len(cells) > 1]
    else:
        # The comma in "May 4, 2020" is punctuation, unless that after the id has a space too.
        wide = [c for c in table if len(c) > 1 and (c[-1][:1] != " " or c[0][:1] == " ")]
    return [end for end in (0, -1) if _most(sum(_is_number(c[end]) for c in wide), table)]


def _has_spaced_counts(table: list[list[str]]) -> bool:
    """Whether texts that differ all begin or end with a number. Page 1 and Page 2 do not differ."""
    texts = [cells[1].split() for cells in table if len(cells) == 2]
    wordings = {shape_of(" ".join(words)) for words in texts}
    return (
        len(texts) == len(table) >= _MANY_ROWS
        and _most(len(wordings), table)
        and any(all(len(each) > 1 and each[end].isdecimal() for each in texts) for end in (0, -1))
    )


def _is_number(cell: str) -> bool:
    return count_in(cell) is not None or bool(NUMBER.fullmatch(cell.strip()) and not cell.isalpha())
