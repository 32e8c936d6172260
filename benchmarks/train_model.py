"""Trains the main-content model on the labelled pages, and cross-validates it by site."""

import argparse
import json
import re
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from zlib import crc32

import numpy as np
from labelled_pages import Page, labelled_pages, score
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from indexer.extract.html.content import html_content, visible_layout
from indexer.extract.html.tree import parse
from indexer.extract.main_content.features import features
from indexer.extract.main_content.model import MODEL_FILE, Model
from indexer.extract.main_content.survey import survey
from indexer.extract.text import squeeze

FOLDS = 5
HIDDEN_UNITS = 16
PENALTY = 0.005
STEPS = 120
# In snippets. An article has a label for every block.
ARTICLE_WEIGHT = 15
# Blocks that no snippet touches take the rules' label, lightly: so many, of this weight in all.
UNLABELLED_BLOCKS, UNLABELLED_WEIGHT = 20, 0.5
SHINGLE = 4


class Examples(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def article_labels(blocks: list[str], article: str) -> tuple[np.ndarray, np.ndarray]:
    """A block is content if most of its words lie in shingles of the article."""
    wanted = re.findall(r"\w+", article)
    shingles = {tuple(wanted[i : i + SHINGLE]) for i in range(len(wanted))}
    by_block = [re.findall(r"\w+", block) for block in blocks]
    words = [word for own in by_block for word in own]
    found = np.zeros(len(words))
    for i in range(len(words) - SHINGLE + 1):
        if tuple(words[i : i + SHINGLE]) in shingles:
            found[i : i + SHINGLE] = 1
    sizes = np.array([len(own) for own in by_block])
    hits = np.bincount(np.repeat(range(len(blocks)), sizes), found, len(blocks))
    return hits > 0.6 * sizes, ARTICLE_WEIGHT * np.sqrt(sizes) / np.sqrt(sizes).sum()


def snippet_labels(
    blocks: list[str], page: Page, by_rules: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    squeezed = [squeeze(block) for block in blocks]
    text, ends = " ".join(squeezed), np.cumsum([len(block) + 1 for block in squeezed])
    labels, weights = by_rules.copy(), np.zeros(len(blocks))
    for label, snippets in ((True, page.truth["with"]), (False, page.truth["without"])):
        for snippet in filter(None, map(squeeze, snippets)):
            spans = [
                np.searchsorted(ends, [match.start(), match.end() - 1], "right")
                for match in re.finditer(re.escape(snippet), text)
            ]
            if label:
                # A wanted sentence may stand in a teaser as well.
                spans = [span for span in spans if by_rules[span[0]]] or spans
            for first, last in spans:
                labels[first : last + 1] = label
                weights[first : last + 1] += 1 / len(spans) / (last + 1 - first)
    draws = np.random.default_rng(crc32(page.id.encode())).random(len(blocks))
    drawn = (weights == 0) & (draws < UNLABELLED_BLOCKS / len(blocks))
    return labels, weights + drawn * UNLABELLED_WEIGHT / UNLABELLED_BLOCKS


def examples_of(page: Page) -> Examples:
    layout = visible_layout(parse(page.html).tree)
    measured = survey(layout)
    if "article" in page.truth:
        labels, weights = article_labels(layout.blocks, page.truth["article"])
    else:
        labels, weights = snippet_labels(layout.blocks, page, measured.by_rules())
    rows, used = next(features(measured, len(layout.blocks))), weights > 0
    return Examples(rows[used], labels[used], weights[used])


def train(examples: Sequence[Examples]) -> Model:
    rows, labels, weights = map(np.concatenate, zip(*examples, strict=True))
    mean, spread = rows.mean(0), np.maximum(rows.std(0), 0.3)
    network = MLPClassifier(
        [HIDDEN_UNITS],
        solver="lbfgs",
        alpha=PENALTY * weights.sum(),
        max_iter=STEPS,
        random_state=0,
    )
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        threadpool_limits(1),
    ):
        network.fit((rows - mean) / spread, labels, weights)
    (hidden, output), (hidden_biases, bias) = network.coefs_, network.intercepts_
    # The scaling is folded into the first layer.
    parts = hidden / spread[:, None], hidden_biases - (mean / spread) @ hidden, output[:, 0], bias
    return Model(*(part.astype(np.float32) for part in parts))


def fold_of(page: Page, seed: int) -> int:
    host = (urlsplit(page.url).hostname or "").removeprefix("www.")
    # Pages whose address is not known have this one.
    site = page.id if host == "example.org" else host
    return int(np.random.default_rng([seed, crc32(site.encode())]).integers(FOLDS))


def held_out_bodies(pages: Sequence[Page], seed: int = 0) -> list[str]:
    """Each page's main content, by a model that has seen no page of its site."""
    placed = [(fold_of(page, seed), examples_of(page)) for page in pages]
    models = [train([own for fold, own in placed if fold != left]) for left in range(FOLDS)]
    return [html_content(page.html, models[fold_of(page, seed)]).body for page in pages]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the shipped model")
    parser.add_argument("--splits", type=int, default=1, help="cross-validations to run")
    options = parser.parse_args()
    pages = labelled_pages()
    for seed in range(options.splits):
        print(f"Held out, split {seed}:", score(pages, held_out_bodies(pages, seed)))
    model = train([examples_of(page) for page in pages])
    print("On its own pages:", score(pages, [html_content(p.html, model).body for p in pages]))
    if options.write:
        stored = {
            name: part.astype(float).round(5).tolist() for name, part in asdict(model).items()
        }
        Path(str(MODEL_FILE)).write_text(json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
