"""Trains the main-content model on the labelled pages, and cross-validates it by site."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from unittest.mock import patch
from zlib import crc32

import numpy as np
from labelled_pages import Page, labelled_pages, score
from training.examples import Example, examples_of, site_of
from training.network import train

from indexer.extract.html.content import html_content
from indexer.extract.main_content.model import MODEL_FILE, Model

TRAINING_SETS = ("page_types", "extraction")
# Its licence allows no training.
TEST_SET = "news"
FOLDS = 5


def fold_of(site: str, split: int) -> int:
    return int(np.random.default_rng([split, crc32(site.encode())]).integers(FOLDS))


def body_by(model: Model, page: Page) -> str:
    with patch("indexer.extract.html.page_text.shipped_model", lambda: model):
        return html_content(page.html).body


def held_out_models(examples: Sequence[Example], split: int = 0) -> list[Model]:
    """For each fold, a model that has seen no text of its sites."""
    folds = [{fold_of(site, split) for site in example.sites} for example in examples]
    return [
        train([each for each, own in zip(examples, folds, strict=True) if fold not in own])
        for fold in range(FOLDS)
    ]


def held_out_bodies(models: list[Model], pages: Sequence[Page], split: int = 0) -> list[str]:
    return [body_by(models[fold_of(site_of(page), split)], page) for page in pages]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the shipped model")
    parser.add_argument("--splits", type=int, default=1, help="cross-validations to run")
    options = parser.parse_args()
    sets = {name: labelled_pages(name) for name in TRAINING_SETS}
    examples = list(examples_of([page for pages in sets.values() for page in pages]))
    model, unseen = train(examples), labelled_pages(TEST_SET)
    if options.write:
        stored = {
            name: part.astype(float).round(4).tolist() for name, part in asdict(model).items()
        }
        Path(str(MODEL_FILE)).write_text(json.dumps(stored, separators=(",", ":")) + "\n")
    print(f"{TEST_SET}:", score(TEST_SET, unseen, [body_by(model, page) for page in unseen]))
    for split in range(options.splits):
        models = held_out_models(examples, split)
        for name, pages in sets.items():
            bodies = held_out_bodies(models, pages, split)
            print(f"{name}, held out in split {split}:", score(name, pages, bodies), flush=True)


if __name__ == "__main__":
    main()
