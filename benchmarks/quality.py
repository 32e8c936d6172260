"""Quality and CPU time of main-content extraction, for warcdex and its peers, and their chart."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import rs_trafilatura
import trafilatura
from labelled_pages import Page, labelled_pages, score
from matplotlib import rc_context
from matplotlib.figure import Figure
from measuring import HERE
from peer_line import MAIN_CONTENT
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree
from train_model import TEST_SET, TRAINING_SETS, held_out_bodies, held_out_models
from training.examples import examples_of

from indexer.extract.html.content import html_content
from indexer.extract.passes import COMPILED

OURS = "warcdex"
# The sides take turns of so many pages, so that other load on the machine hits them alike.
TURN = 50
# Both have enough contrast on white and on black.
INK, ACCENT = "#767f8a", "#1f7ae0"
PANELS = {"page_types": "Pages of seven kinds, F1", "news": "News in five languages, F1"}


def by_resiliparse(html: bytes) -> str:
    return extract_plain_text(HTMLTree.parse_from_bytes(html, "utf-8"), **MAIN_CONTENT)


EXTRACTORS: dict[str, Callable[[bytes], str]] = {
    OURS: lambda html: html_content(html).body,
    "trafilatura": lambda html: trafilatura.extract(html.decode(), include_comments=False) or "",
    "rs-trafilatura": lambda html: rs_trafilatura.extract(html.decode()).main_content,
    "Resiliparse": by_resiliparse,
}


class Result(NamedTuple):
    milliseconds: float
    scores: dict[str, float]


def measure(name: str, pages: Sequence[Page]) -> dict[str, Result]:
    seconds = dict.fromkeys(EXTRACTORS, 0.0)
    bodies: dict[str, list[str]] = {extractor: [] for extractor in EXTRACTORS}
    for extract in EXTRACTORS.values():
        extract(pages[0].html)
    for start in range(0, len(pages), TURN):
        for extractor, extract in EXTRACTORS.items():
            started = time.process_time()
            bodies[extractor] += [extract(page.html) for page in pages[start : start + TURN]]
            seconds[extractor] += time.process_time() - started
    return {
        extractor: Result(1000 * seconds[extractor] / len(pages), score(name, pages, own))
        for extractor, own in bodies.items()
    }


def draw(results: dict[str, dict[str, Result]], path: Path) -> None:
    inked = ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color")
    with rc_context(dict.fromkeys(inked, INK) | {"font.size": 11, "svg.hashsalt": OURS}):
        figure = Figure(figsize=(9, 3.5), layout="constrained")
        for axes, (name, title) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
            for extractor, (milliseconds, scores) in results[name].items():
                colour, weight = (ACCENT, "bold") if extractor == OURS else (INK, "normal")
                axes.scatter(milliseconds, scores["f1"], s=80, color=colour, zorder=2)
                axes.annotate(
                    f"{extractor}\n{scores['f1']:.3f}, {milliseconds:.1f} ms",
                    (milliseconds, scores["f1"]),
                    # This one lies just below its port.
                    (0, -34 if extractor == "trafilatura" else 8),
                    textcoords="offset points",
                    ha="center",
                    color=colour,
                    weight=weight,
                )
            axes.set(xscale="log", xlabel="Milliseconds of CPU a page")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.margins(0.25, 0.35)
            axes.set_title(title, loc="left")
            axes.grid(color=INK, alpha=0.2)
            axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, default=HERE.parent / "docs/internals/quality.svg")
    options = parser.parse_args()
    sets = {name: labelled_pages(name) for name in (*TRAINING_SETS, TEST_SET)}
    results = {name: measure(name, pages) for name, pages in sets.items()}
    # The shipped model has learnt from these pages, so its own score would flatter it.
    models = held_out_models(list(examples_of([p for name in TRAINING_SETS for p in sets[name]])))
    for name in TRAINING_SETS:
        scores = score(name, sets[name], held_out_bodies(models, sets[name]))
        results[name][OURS] = results[name][OURS]._replace(scores=scores)
    print(
        f"{OURS} is {'' if COMPILED else 'not '}compiled, and cross-validated where it has trained."
    )
    for name, pages in sets.items():
        print(f"{name}, {len(pages)} pages")
        for extractor, (milliseconds, scores) in results[name].items():
            figures = ", ".join(f"{metric} {value:.3f}" for metric, value in scores.items())
            print(f"  {extractor:15}{milliseconds:6.2f} ms  {figures}")
    draw(results, options.chart)


if __name__ == "__main__":
    main()
