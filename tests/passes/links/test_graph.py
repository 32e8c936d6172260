import os
import random
from collections import Counter, defaultdict
from contextlib import ExitStack

import numpy as np
import pytest

from indexer.passes import exchange
from indexer.passes.links import anchors as counting
from indexer.passes.links import collecting, graph
from indexer.signals.kinds import MAX_ANCHORS
from tests.inline import InlinePool
from tests.passes.links.crawls import analysed, collect, page, redirect


def solved(nodes, edges):
    """PageRank as the solution of its linear system."""
    place, size = {node: number for number, node in enumerate(nodes)}, len(nodes)
    moves = np.zeros((size, size))
    for source, target in edges:
        moves[place[target], place[source]] = 1
    moves[:, moves.sum(axis=0) == 0] = 1
    ranks = np.linalg.solve(np.eye(size) - 0.85 * moves / moves.sum(axis=0), np.full(size, 0.15))
    return dict(zip(nodes, ranks, strict=True))


def host_of(url):
    return f"//{url.split('/')[2]}"


@pytest.mark.parametrize("level", ["page", "host"])
@pytest.mark.parametrize("seed", range(8))
def test_a_random_crawl_in_small_blocks_equals_brute_force(tmp_path, monkeypatch, seed, level):
    chance = random.Random(seed)
    monkeypatch.setattr(graph, "TASK_EDGES", chance.choice([20, 50, 10_000]))
    monkeypatch.setattr(collecting, "CHUNK_ROWS", chance.choice([1, 10, 10_000]))
    monkeypatch.setattr(exchange, "FAN_IN", [2, 3, 128][seed % 3])
    urls = [f"http://host{chance.randrange(12)}.example/{number}" for number in range(40)]
    captures = [
        (url, [(chance.choice(urls), chance.choice("abc"), chance.random() < 0.8) for _ in links])
        for url in chance.choices(urls, k=chance.choice([1, 15, 40]))
        for links in [range(chance.choice([0, 2, 9]))]
    ]
    moved = {url: chance.choice(urls) for url in chance.sample(urls, 25)}
    pages = {url for url, _ in captures}

    def end_of(url):
        for _ in urls:
            if url in pages or moved.get(url, url) == url:
                return url
            url = moved[url]
        return "http://in.a.loop/"

    node_of = host_of if level == "host" else str
    nodes, edges, texts = sorted(set(map(node_of, pages))), set(), defaultdict(Counter)
    for url, links in captures:
        for target, text in {link[:2] for link in links}:
            if end_of(target) in pages - {url}:
                texts[end_of(target)][text] += 1
        ends = {node_of(end_of(target)) for target, _, follow in links if follow}
        edges |= {(node_of(url), end) for end in ends if end in nodes and end != node_of(url)}

    def markup(target, text, follow):
        return f"<a href={target} rel={'next' if follow else 'nofollow'}>{text}</a>"

    records = [page(url, "".join(markup(*link) for link in links)) for url, links in captures]
    records += [redirect(*pair) for pair in moved.items()]
    chance.shuffle(records)
    figures, ranks, anchors = analysed(tmp_path, *(records[n::3] for n in range(3)), level=level)

    assert (figures.nodes, figures.links) == (len(nodes), len(edges))
    assert ranks == pytest.approx(solved(nodes, edges), rel=1e-5)
    assert anchors == {
        url: sorted(counts, key=lambda text: (-counts[text], text)) for url, counts in texts.items()
    }


def test_a_task_that_runs_again_leaves_alone_the_files_that_others_have_open(tmp_path):
    class RepeatingPool(InlinePool):
        def map(self, stage, items):
            yield from super().map(stage, items)
            with ExitStack() as stack:
                held = [stack.enter_context(path.open("rb")) for path in work.iterdir()]
                for file in held:
                    os.utime(file.fileno(), (0, 0))
                list(super().map(stage, items))
                assert [file.name for file in held if os.fstat(file.fileno()).st_mtime] == []

    pages = [page(f"http://example.org/{n}", f"<a href=/{1 - n}>next</a>") for n in range(2)]
    files, work = [tally.file for tally in collect(tmp_path, [pages])], tmp_path / "work"
    assert graph.analyse(RepeatingPool(), files, "page", work, tmp_path).links == 2


def test_a_long_chain_of_redirects_is_followed_and_a_page_is_preferred(tmp_path):
    site = "http://example.org"
    chain = [redirect(f"{site}/{number}", f"/{number + 1}") for number in range(70)]
    others = [redirect(f"{site}/69", f"/gone-{number}") for number in range(9)]
    pages = [page(f"{site}/", "<a href=/0>far</a>"), page(f"{site}/70")]
    assert analysed(tmp_path, chain, others, pages)[2] == {f"{site}/70": ["far"]}


def test_a_hub_keeps_its_commonest_anchors_in_bounded_memory():
    counts, size = counting.AnchorCounts(), 10 * counting.CANDIDATES
    for number in range(size):
        # The first rivals come twice, and so lead whenever the late anchor is new.
        counts.add([(7, 2 if number < counting.CANDIDATES else 1, f"rare {number}")])
        if number > size // 2 and number % 4000 == 0:
            counts.add([(7, 1, "late and spread out")])
        assert len(counts._counts[7]) <= counting.CANDIDATES
    commonest = counts.commonest(7)
    assert (commonest[0][0], len(commonest)) == ("late and spread out", MAX_ANCHORS)
