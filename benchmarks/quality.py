"""Quality and CPU time of main-content extraction, for warcdex and its peers, and their chart."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import trafilatura
from labelled_pages import Page, labelled_pages, score
from matplotlib import rc_context
from matplotlib.figure import Figure
from measuring import HERE, positive
from peer_line import MAIN_CONTENT
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree
from train_model import held_out_bodies

from indexer.extract.html.content import html_content
from indexer.extract.passes import COMPILED

OURS = "warcdex"
# The sides take turns of so many pages, so that other load on the machine hits them alike.
TURN = 50
# Both have enough contrast on white and on black.
INK, ACCENT = "#767f8a", "#1f7ae0"
PANELS = {"articles_f1": "Articles, F1", "snippets_f1": "Pages of all kinds (snippets), F1"}


def by_resiliparse(html: bytes) -> str:
    return extract_plain_text(HTMLTree.parse_from_bytes(html, "utf-8"), **MAIN_CONTENT)


EXTRACTORS: dict[str, Callable[[bytes], str]] = {
    OURS: lambda html: html_content(html).body,
    "trafilatura": lambda html: trafilatura.extract(html.decode(), include_comments=False) or "",
    "Resiliparse": by_resiliparse,
}


class Result(NamedTuple):
    milliseconds: float
    scores: dict[str, float]


def measure(pages: Sequence[Page], rounds: int) -> dict[str, Result]:
    costs = {name: [0.0] * rounds for name in EXTRACTORS}
    bodies = {name: [""] * len(pages) for name in EXTRACTORS}
    for extract in EXTRACTORS.values():
        extract(pages[0].html)
    for number in range(rounds):
        for start in range(0, len(pages), TURN):
            turn = slice(start, start + TURN)
            for name, extract in EXTRACTORS.items():
                started = time.process_time()
                bodies[name][turn] = [extract(page.html) for page in pages[turn]]
                costs[name][number] += 1000 * (time.process_time() - started) / len(pages)
    # The shipped model has learnt from these pages, so its own score would flatter it.
    bodies[OURS] = held_out_bodies(pages)
    return {name: Result(median(costs[name]), score(pages, bodies[name])) for name in EXTRACTORS}


def draw(results: dict[str, Result], path: Path) -> None:
    inked = ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color")
    with rc_context(dict.fromkeys(inked, INK) | {"font.size": 11, "svg.hashsalt": OURS}):
        figure = Figure(figsize=(9, 3.5), layout="constrained")
        fastest = max(1000 / result.milliseconds for result in results.values())
        for axes, (metric, title) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
            for name, (milliseconds, scores) in results.items():
                point = 1000 / milliseconds, scores[metric]
                colour, weight = (ACCENT, "bold") if name == OURS else (INK, "normal")
                axes.scatter(*point, s=80, color=colour, zorder=2)
                # The best peer's label would run into its neighbour.
                above = name == "trafilatura"
                axes.annotate(
                    f"{name}\n{scores[metric]:.3f}, {milliseconds:.1f} ms",
                    point,
                    (-6, 8 if above else -10),
                    textcoords="offset points",
                    va="bottom" if above else "top",
                    color=colour,
                    weight=weight,
                )
            axes.set(xlim=(0, 1.5 * fastest), ylim=(0.8, 1.01), xlabel="Pages a CPU second")
            axes.locator_params(nbins=5)
            axes.set_title(title, loc="left")
            axes.grid(color=INK, alpha=0.2)
            axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--chart", type=Path, default=HERE.parent / "docs/internals/quality.svg")
    options = parser.parse_args()
    pages = labelled_pages()
    results = measure(pages, options.rounds)
    walk = "compiled" if COMPILED else "not compiled"
    print(f"{len(pages)} pages, median of {options.rounds} rounds. {OURS}: {walk}, cross-validated")
    print(f"{'':12}{'Articles F1':>13}{'Snippets F1':>13}{'Recall':>13}{'CPU a page':>13}")
    for name, (milliseconds, scores) in results.items():
        figures = "".join(f"{value:13.3f}" for value in scores.values())
        print(f"{name:12}{figures}{milliseconds:10.2f} ms")
    draw(results, options.chart)


if __name__ == "__main__":
    main()
