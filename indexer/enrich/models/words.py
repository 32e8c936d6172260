"""A text's words, and windows over them that fit into a model."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple
from unicodedata import category, name

_JOINERS = "\N{SOFT HYPHEN}\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"


class Word(NamedTuple):
    start: int
    end: int


class Window(NamedTuple):
    """Numbers of words. Each word is labelled by one window, which also sees some around it."""

    seen: range
    labelled: range


def words_in(text: str) -> Iterator[Word]:
    """Runs of letters and digits. As for BERT, a sign or a Chinese character is a word too."""
    start = 0
    for joined, group in groupby(text, _joins):
        end = start + len(list(group))
        if joined:
            yield Word(start, end)
        else:
            yield from (Word(at, at + 1) for at in range(start, end) if not text[at].isspace())
        start = end


def _joins(character: str) -> bool:
    kind = category(character)
    if kind == "Lo":
        return not name(character, "").startswith("CJK")
    return kind[0] in "LMN" or character in _JOINERS


def windows(sizes: list[int], room: int) -> Iterator[Window]:
    """Over words of so many tokens each. No word may have more than a quarter of the `room`."""
    margin, start = room // 8, 0
    while start < len(sizes):
        first = start - _fitting(sizes[:start][::-1], margin)
        last = first + _fitting(sizes[first:], room)
        end = last if last == len(sizes) else last - _fitting(sizes[:last][::-1], margin)
        yield Window(range(first, last), range(start, end))
        start = end


def _fitting(sizes: list[int], room: int) -> int:
    return bisect_right(list(accumulate(sizes)), room)
