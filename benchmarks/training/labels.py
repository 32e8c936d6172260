"""From a page's marked text to a label for each of its blocks."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from indexer.extract.text import squeeze

WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
SHINGLE = 4
# In blocks, on either side.
CONTEXT = 3
# A page has about so many snippets.
SNIPPETS = 6
# Blocks that no snippet touches take the rules' label, with this weight in all.
UNLABELLED_WEIGHT = 0.1


class Labels(NamedTuple):
    shares: np.ndarray
    """How much of each block is content."""
    weights: np.ndarray
    words: np.ndarray
    wanted: float
    """The words of the content, or 0 where only snippets of it are known."""


def word_labels(shares: np.ndarray, words: np.ndarray, wanted: float) -> Labels:
    weights = np.sqrt(words) + 0.3
    return Labels(shares, weights / weights.sum(), words, wanted)


def text_labels(blocks: list[str], text: str) -> Labels:
    wanted = WORD.findall(text.lower())
    by_block = [WORD.findall(block.lower()) for block in blocks]
    sizes = np.array([len(words) for words in by_block])
    covered = _covered(by_block, sizes, wanted)
    context = np.convolve(np.pad(covered, CONTEXT), np.ones(2 * CONTEXT + 1), "valid")
    context /= 2 * CONTEXT + 1
    lines = {tuple(WORD.findall(line)) for line in text.lower().split("\n")}
    joined = f" {' '.join(wanted)} "
    # A block too short for a shingle counts if it is a line of the text, or lies amid it.
    for i in ((sizes > 0) & (sizes < SHINGLE)).nonzero()[0]:
        is_line = tuple(by_block[i]) in lines and (sizes[i] > 1 or context[i] > 0.2)
        if is_line or (context[i] > 0.4 and f" {' '.join(by_block[i])} " in joined):
            covered[i] = 1
    # Of a text that the page repeats, the copy amid content takes the words.
    left, shares = Counter(wanted), np.zeros(len(blocks))
    for i in sorted(covered.nonzero()[0], key=lambda i: -covered[i] - context[i]):
        taken = Counter(by_block[i]) & left
        shares[i] = min(taken.total() / sizes[i], 1 if covered[i] > 0.5 else 1.5 * covered[i])
        if shares[i] > 0.5:
            left.subtract(taken)
    return word_labels(shares, sizes, len(wanted))


def _covered(by_block: list[list[str]], sizes: np.ndarray, wanted: list[str]) -> np.ndarray:
    """For each block, the share of its words that lie in shingles of the text."""
    shingles = {tuple(wanted[i : i + SHINGLE]) for i in range(len(wanted))}
    words = [word for own in by_block for word in own]
    found = np.zeros(len(words))
    for i in range(len(words) - SHINGLE + 1):
        if tuple(words[i : i + SHINGLE]) in shingles:
            found[i : i + SHINGLE] = 1
    hits = np.bincount(np.repeat(range(len(sizes)), sizes), found, len(sizes))
    return hits / np.maximum(sizes, 1)


def snippet_labels(blocks: list[str], truth: dict[str, list[str]], by_rules: np.ndarray) -> Labels:
    squeezed = [squeeze(block) for block in blocks]
    text, ends = " ".join(squeezed), np.cumsum([len(block) + 1 for block in squeezed])
    shares, weights = by_rules.astype(float), np.zeros(len(blocks))
    for share, snippets in ((1, truth["with"]), (0, truth["without"])):
        for snippet in filter(None, map(squeeze, snippets)):
            spans = [
                np.searchsorted(ends, [match.start(), match.end() - 1], "right")
                for match in re.finditer(re.escape(snippet), text)
            ]
            if share:
                # A wanted sentence may stand in a teaser as well.
                spans = [span for span in spans if by_rules[span[0]]] or spans
            for first, last in spans:
                shares[first : last + 1] = share
                weights[first : last + 1] += 1 / len(spans) / (last + 1 - first) / SNIPPETS
    weights += (weights == 0) * UNLABELLED_WEIGHT / len(blocks)
    return Labels(shares, weights, np.zeros(len(blocks)), 0)
