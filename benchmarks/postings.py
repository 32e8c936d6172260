"""Builds and queries the stand-alone index beside bm25s and tantivy, on one synthetic corpus.

warcdex is timed as the whole command, from one WET file. The others get the bare texts.
"""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from measuring import Cost, adopt_orphans, cost_of, positive, warcdex

from indexer.postings.text.stop_words import STOP_WORDS

VOCABULARY = 300_000
MEDIAN_WORDS = 250
QUERIES = 500
HITS = 10
ENDINGS = ("", "", "", "s", "ed", "ing", "ation")
_WET = (
    b"WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Record-ID: <urn:page:%d>\r\n"
    b"WARC-Target-URI: %b\r\nWARC-Date: 2024-05-06T07:08:09Z\r\n"
    b"Content-Type: text/plain\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n"
)

Search = Callable[[str], list[str]]
"""The URLs of a query's best documents."""


def vocabulary() -> np.ndarray:
    """By falling frequency: the stop words, then made-up words with English endings."""
    random = np.random.default_rng(1)
    syllables = np.array([a + b for a in "bcdfghklmnprstvw" for b in "aeiou"])
    words = dict.fromkeys(STOP_WORDS)
    rows = syllables[random.integers(len(syllables), size=(2 * VOCABULARY, 4))].tolist()
    for number, row in enumerate(rows):
        words["".join(row[: 2 + number % 3]) + ENDINGS[number % len(ENDINGS)]] = None
    return np.array(list(words)[:VOCABULARY], object)


def write_corpus(documents: int, folder: Path) -> None:
    """Texts whose words follow Zipf's law, as lines, and queries of two to four words."""
    words, random = vocabulary(), np.random.default_rng(2)
    shares = (1 / np.arange(1, VOCABULARY + 1)).cumsum()
    with (folder / "texts").open("w") as file:
        for length in random.lognormal(np.log(MEDIAN_WORDS), 0.6, documents).astype(int) + 1:
            chosen = shares.searchsorted(random.random(length) * shares[-1])
            print(" ".join(words[chosen].tolist()), file=file)
    ranks = np.geomspace(len(STOP_WORDS), 20_000, 10_000).astype(int)
    queries = (" ".join(words[random.choice(ranks, 2 + n % 3)]) for n in range(QUERIES))
    (folder / "queries").write_text("\n".join(queries))


def pages(folder: Path) -> Iterator[tuple[str, str]]:
    with (folder / "texts").open() as file:
        for number, line in enumerate(file):
            yield f"http://example.org/{number}", line


def write_wet(folder: Path) -> None:
    with (folder / "texts.wet").open("wb") as file:
        for number, (url, text) in enumerate(pages(folder)):
            file.write(_WET % (number, url.encode(), len(text), text.encode()))


def open_warcdex(folder: Path) -> Search:
    from indexer.postings.querying.searching import Searcher
    from indexer.postings.storage.index import Index
    from indexer.search.request import SearchRequest

    searcher = Searcher(Index(folder))
    return lambda query: [one.url for one, _ in searcher.find(SearchRequest(query, size=HITS)).hits]


def build_bm25s(texts: Iterator[tuple[str, str]], to: Path) -> None:
    import bm25s
    import Stemmer

    urls, bodies = zip(*texts, strict=True)
    stemmer, index = Stemmer.Stemmer("porter"), bm25s.BM25(k1=1.2, b=0.75)
    tokens = bm25s.tokenize(
        list(bodies), stopwords=STOP_WORDS, stemmer=stemmer, show_progress=False
    )
    index.index(tokens, show_progress=False)
    index.save(to, show_progress=False)
    (to / "urls").write_text("\n".join(urls))


def open_bm25s(folder: Path) -> Search:
    import bm25s
    import Stemmer

    index, urls = bm25s.BM25.load(folder), (folder / "urls").read_text().split()
    stemmer = Stemmer.Stemmer("porter")

    def search(query: str) -> list[str]:
        tokens = bm25s.tokenize(
            query, stopwords=STOP_WORDS, stemmer=stemmer, return_ids=False, show_progress=False
        )
        (best,), (scores,) = index.retrieve(tokens, k=min(HITS, len(urls)), show_progress=False)
        return [urls[number] for number in best[scores > 0]]

    return search


def tantivy_index(folder: Path):
    import tantivy
    from tantivy import Filter

    schema = tantivy.SchemaBuilder()
    schema.add_bytes_field("url", stored=True)
    schema.add_text_field("body", tokenizer_name="stemmed", index_option="position")
    analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (Filter.lowercase(), Filter.custom_stopword(STOP_WORDS), Filter.stemmer("english")):
        analyzer = analyzer.filter(step)
    index = tantivy.Index(schema.build(), str(folder))
    index.register_tokenizer("stemmed", analyzer.build())
    return index


def build_tantivy(texts: Iterator[tuple[str, str]], to: Path) -> None:
    import tantivy

    writer = tantivy_index(to).writer(num_threads=1)
    for url, text in texts:
        document = tantivy.Document(body=text)
        document.add_bytes("url", url.encode())
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


def open_tantivy(folder: Path) -> Search:
    searcher = (index := tantivy_index(folder)).searcher()

    def search(query: str) -> list[str]:
        hits = searcher.search(index.parse_query(query, ["body"]), HITS).hits
        return [bytes(searcher.doc(address)["url"][0]).decode() for _, address in hits]

    return search


BUILDERS = {"bm25s": build_bm25s, "tantivy": build_tantivy}
OPENERS = {"warcdex": open_warcdex, "bm25s": open_bm25s, "tantivy": open_tantivy}


def timed_queries(search: Search, queries: list[str]) -> dict[str, object]:
    hits, seconds = list(map(search, queries)), []
    for query in queries:
        started = time.perf_counter()
        search(query)
        seconds.append(time.perf_counter() - started)
    return {"ms": 1000 * median(seconds), "hits": hits}


def child(engine: str, index: Path, step: str) -> list[object]:
    return [sys.executable, __file__, "--child", engine, index, step]


def build(engine: str, workers: int, index: Path, documents: int) -> Cost:
    shutil.rmtree(index, ignore_errors=True)
    index.mkdir()
    if engine in BUILDERS:
        return cost_of(child(engine, index, "build"), watch_memory=True)
    flags = ("--to", index, "--stemmer", "porter", "--workers", workers)
    wet = index.parent / "texts.wet"
    cost = cost_of(warcdex("postings", "build", wet, *flags), watch_memory=True)
    if (indexed := json.loads(cost.output)["documents"]) != documents:
        sys.exit(f"The index has {indexed:,} of {documents:,} documents.")
    return cost


def spread(values: list[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def compare(folder: Path, documents: int, workers: list[int], rounds: int) -> None:
    sides = [*(("warcdex", each) for each in workers), *((engine, 1) for engine in BUILDERS)]
    indexes = {side: folder / "{}-{}".format(*side) for side in sides}
    costs: dict[tuple[str, int], list[Cost]] = {side: [] for side in sides}
    for _ in range(rounds):
        for side in sides:
            costs[side].append(build(*side, indexes[side], documents))
    if len({path.read_bytes() for path in folder.glob("*/*.postings")}) != 1:
        sys.exit("The index depends on the number of workers.")

    own_hits = None
    for (engine, cores), index in indexes.items():
        own = costs[engine, cores]
        answers = json.loads(cost_of(child(engine, index, "query")).output)
        own_hits = own_hits or answers["hits"]
        same = sum(len({*a} & {*b}) for a, b in zip(own_hits, answers["hits"], strict=True))
        size = sum(path.stat().st_size for path in index.iterdir() if path.is_file())
        ratios = [a.wall / b.wall for a, b in zip(own, costs["bm25s", 1], strict=True)]
        print(
            f"{engine}, workers: {cores}\n"
            f"  wall {spread([cost.wall for cost in own])} s, {spread(ratios)} of bm25s's\n"
            f"  CPU {spread([cost.cpu for cost in own])} s, "
            f"peak {max(cost.all_mb for cost in own):.0f} MB in all processes\n"
            f"  index {size / 1e6:.1f} MB, query {answers['ms']:.2f} ms, "
            f"{same / sum(map(len, own_hits)):.0%} of warcdex's hits"
        )


def run_child(engine: str, index: Path, step: str) -> None:
    if step == "build":
        BUILDERS[engine](pages(index.parent), index)
    else:
        queries = (index.parent / "queries").read_text().splitlines()
        print(json.dumps(timed_queries(OPENERS[engine](index), queries)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=positive, default=30_000)
    parser.add_argument("--workers", type=positive, nargs="+", default=[2])
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        engine, index, step = arguments.child
        run_child(engine, Path(index), step)
        return
    adopt_orphans()
    with TemporaryDirectory() as name:
        write_corpus(arguments.documents, folder := Path(name))
        write_wet(folder)
        compare(folder, arguments.documents, arguments.workers, arguments.rounds)


if __name__ == "__main__":
    main()
