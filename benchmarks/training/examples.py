"""Pages as the network reads them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
from labelled_pages import Page

from indexer.extract.html.layout import Layout, unfenced
from indexer.extract.html.metadata import Metadata, read_metadata
from indexer.extract.html.tree import parse_trimmed
from indexer.extract.html.visible import visible_layout
from indexer.extract.main_content.bearings import bearings
from indexer.extract.main_content.features import features
from indexer.extract.main_content.model import heard_spans
from indexer.extract.main_content.survey import SIZE, survey
from indexer.extract.passes import trim
from training.labels import Labels, snippet_labels, text_labels
from training.variants import blocks_of, variant

# A kind of so many pages has the weight 1 for each, and the pages of rarer kinds weigh more.
USUAL_KIND = 300
HARD_KINDS, HARD_KIND_FACTOR = ("forum", "product", "news"), 1.6
SNIPPETS_WEIGHT = 0.3
VARIANT_WEIGHT = 0.6
VARIANTS_A_PAGE = 3


class Example(NamedTuple):
    sites: set[str]
    """All that its text is from."""
    is_variant: bool
    weight: float
    labels: Labels
    rows: np.ndarray
    sizes: np.ndarray
    spans: np.ndarray
    peers: np.ndarray
    headline: int


class _Labelled(NamedTuple):
    site: str
    kind: str
    metadata: Metadata
    layout: Layout
    labels: Labels


def site_of(page: Page) -> str:
    host = (urlsplit(page.url).hostname or "").removeprefix("www.")
    # Pages whose address is not known have this one.
    return page.id if host == "example.org" else host


def examples_of(pages: Sequence[Page]) -> Iterator[Example]:
    labelled = list(filter(None, map(_labelled, pages)))
    counts = Counter(page.kind for page in labelled)
    weights = {kind: (USUAL_KIND / count) ** 0.5 for kind, count in counts.items()}
    weights["snippets"] = SNIPPETS_WEIGHT
    for kind in HARD_KINDS:
        weights[kind] *= HARD_KIND_FACTOR
    for page in labelled:
        yield _example(page, {page.site}, False, weights[page.kind])
    usable = [page for page in labelled if (page.labels.shares > 0.5).any()]
    donors = [
        (page.site, blocks_of(page.layout, page.labels))
        for page in usable
        if page.kind in ("forum", "listing")
    ]
    random = Random(0)
    for page in (page for page in usable if page.kind in ("article", "news")):
        blocks = blocks_of(page.layout, page.labels)
        for _ in range(VARIANTS_A_PAGE):
            others = dict(random.sample(donors, random.choice((0, 1, 1, 2))))
            layout, labels = variant(blocks, list(others.values()), random)
            made = page._replace(layout=layout, labels=labels)
            yield _example(made, {page.site, *others}, True, VARIANT_WEIGHT)


def _labelled(page: Page) -> _Labelled | None:
    trimmed = trim(page.html)
    tree = parse_trimmed(trimmed, text_only=True).tree
    metadata, layout = read_metadata(tree, trimmed.statements), visible_layout(tree, page.html)
    if not (blocks := [unfenced(block) for block in layout.blocks]):
        return None
    if "text" in page.truth:
        kind, labels = page.truth["type"], text_labels(blocks, page.truth["text"])
    elif "article" in page.truth:
        kind, labels = "news", text_labels(blocks, page.truth["article"])
    else:
        kind, labels = "snippets", snippet_labels(blocks, page.truth, survey(layout).by_rules())
    return _Labelled(site_of(page), kind, metadata, layout, labels)


def _example(page: _Labelled, sites: set[str], is_variant: bool, weight: float) -> Example:
    measured = survey(page.layout)
    found = bearings(page.layout, measured, page.metadata.title, page.metadata.description)
    rows = next(features(page.layout, measured, found, len(page.layout.blocks)))
    return Example(
        *(sites, is_variant, weight, page.labels, np.ascontiguousarray(rows)),
        *(measured.amounts[SIZE], np.array(heard_spans(measured, found), np.intc)),
        *(found.peers, found.headline),
    )
