"""The numbers that a browser gives the items of ordered lists."""

import re

_NUMBER = re.compile(r"\s*(-?[0-9]{1,8})\s*")


class Numbering:
    def __init__(self) -> None:
        # For a list's region: its next number, if that is known, and its step.
        self._lists: dict[int, tuple[int | None, int]] = {}

    def begin(self, region: int, start: str | None, is_reversed: bool) -> None:
        self._lists[region] = (_read(start, None), -1) if is_reversed else (_read(start, 1), 1)

    def next_in(self, region: int, value: str | None) -> str:
        """Empty for a number that is unknown, or that Markdown cannot write."""
        number, step = self._lists[region]
        if (number := _read(value, number)) is None:
            return ""
        self._lists[region] = number + step, step
        return str(number) if number >= 0 else ""


def _read(attribute: str | None, default: int | None) -> int | None:
    return int(found[1]) if attribute and (found := _NUMBER.fullmatch(attribute)) else default
