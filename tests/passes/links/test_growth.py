"""Counts what the analysis of two sizes of graph opens, reads and hands to its tasks."""

import pickle
from pathlib import Path

import numpy as np
import psutil

from indexer.passes import exchange
from indexer.passes.links import graph
from indexer.passes.links.link_files import ADDRESS, LINK, REDIRECT, Chunk, write_link_file
from tests.inline import InlinePool

PAGES_A_FILE, LINKS_A_PAGE = 50, 24


class WeighingPool(InlinePool):
    pickled = 0

    def map(self, stage, items):
        self.pickled += sum(len(pickle.dumps(item)) for item in items)
        return super().map(stage, items)


def link_files(folder, count):
    """Pages get their numbers by their keys, so each file has links into all blocks."""
    addresses = np.zeros(count * PAGES_A_FILE, ADDRESS)
    addresses["url"] = np.random.default_rng(1).permutation(len(addresses)) + 1
    places, steps = np.divmod(np.arange(PAGES_A_FILE * LINKS_A_PAGE), LINKS_A_PAGE)
    for first in range(0, len(addresses), PAGES_A_FILE):
        links = np.zeros(len(places), LINK)
        links["page"], links["text"], links["follow"] = places, steps < 2, True
        links["url"] = addresses["url"].take(first + places + steps + 1, mode="wrap")
        names = [f"http://example.org/{first + place}" for place in range(PAGES_A_FILE)]
        pages, redirects = addresses[first : first + PAGES_A_FILE], np.empty(0, REDIRECT)
        chunk = Chunk(pages, redirects, links, names, names, ["", "next"])
        yield write_link_file(folder / f"{first}.links", [chunk])


def costs_a_link(folder, count, monkeypatch):
    files, pool, opened = list(link_files(folder, count)), WeighingPool(), []
    (folder / "out").mkdir()
    with monkeypatch.context() as patch:
        real_open = Path.open
        patch.setattr(Path, "open", lambda *given: opened.append(given) or real_open(*given))
        before = psutil.Process().io_counters().read_chars
        figures = graph.analyse(pool, files, "page", folder / "work", folder / "out")
        read = psutil.Process().io_counters().read_chars - before
    assert (figures.nodes, figures.pages_with_anchors) == (count * PAGES_A_FILE,) * 2
    assert figures.links == figures.nodes * LINKS_A_PAGE
    return np.array([len(opened), read, pool.pickled]) / figures.links


def test_four_times_the_links_add_one_round_of_relays(tmp_path, monkeypatch):
    monkeypatch.setattr(graph, "TASK_EDGES", PAGES_A_FILE * LINKS_A_PAGE)
    monkeypatch.setattr(exchange, "FAN_IN", 4)
    small, large = (costs_a_link(tmp_path / str(n), n, monkeypatch) for n in (16, 64))
    # If each task opened the file of each other, a link would cost over three times as much.
    assert max(large / small) < 1.5
