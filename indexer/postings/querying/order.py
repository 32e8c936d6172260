"""Picks the best of the scored matches, without sorting all of them."""

from collections import Counter

import numpy as np

from indexer.postings.storage.numbers import Floats, Numbers


def best_of(scores: Floats, depth: int) -> Numbers:
    """Their places, best first. Equal scores keep their order."""
    least = np.partition(scores, -depth)[-depth] if len(scores) > depth else -np.inf
    good = np.flatnonzero(scores >= least)
    return good[(-scores[good]).argsort(kind="stable")[:depth]]


def best_of_groups(scores: Floats, groups: Numbers, depth: int) -> Numbers:
    """As `best_of`, but the best match of a group stands for all of it."""
    looked_at = depth
    while True:
        best = best_of(scores, looked_at)
        _, firsts = np.unique(np.where(groups[best], groups[best], -best), return_index=True)
        if len(firsts) >= depth or looked_at >= len(scores):
            return best[np.sort(firsts)[:depth]]
        looked_at *= 8


def copies_of(shown: Numbers, groups: Numbers) -> list[int]:
    """How many further matches each of these groups has."""
    names, sizes = np.unique(groups[np.isin(groups, shown[shown > 0])], return_counts=True)
    copies = Counter(dict(zip(names.tolist(), (sizes - 1).tolist(), strict=True)))
    return [copies[group] for group in shown.tolist()]
