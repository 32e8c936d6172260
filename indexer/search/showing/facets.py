"""Counts of the pages found, by language, host and entity."""

from collections import Counter
from collections.abc import Mapping

Facets = Mapping[str, Counter[str]]

_VALUES_SHOWN = 20
VALUES_ASKED = 10 * _VALUES_SHOWN
"""A value's count is a sum over requests, so each gives more values than are shown."""


def commonest(facets: Facets, name: str) -> list[tuple[str, int]]:
    counts = sorted(facets.get(name, Counter()).items(), key=lambda one: (-one[1], one[0]))
    return counts if name == "languages" else counts[:_VALUES_SHOWN]
