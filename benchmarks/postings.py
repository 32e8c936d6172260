"""Builds and queries the stand-alone index beside bm25s and tantivy, on one synthetic corpus."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from measuring import adopt_orphans, cost_of, positive, warcdex

from indexer.postings.text.stop_words import STOP_WORDS

VOCABULARY = 300_000
MEDIAN_WORDS = 250
DOCUMENTS_A_SHARD = 10_000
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


def pages(folder: Path, documents: int) -> Iterator[tuple[str, str]]:
    with (folder / "texts").open() as file:
        for number, line in enumerate(islice(file, documents)):
            yield f"http://example.org/{number}", line


def build_warcdex(texts: Iterator[tuple[str, str]], to: Path) -> None:
    from indexer.document.capture import Origin
    from indexer.document.document import Document, webis_uuid
    from indexer.document.tally import Tally
    from indexer.postings.building.sink import PostingsSink
    from indexer.postings.storage.folder import publish_index
    from indexer.postings.text.analysis import Analysis

    sink, names = PostingsSink(to, Analysis("porter", frozenset(STOP_WORDS))), []
    for first in texts:
        names.append(str(len(names)))
        with sink.open(names[-1], Tally()) as write:
            for url, text in chain([first], islice(texts, DOCUMENTS_A_SHARD - 1)):
                uuid, origin = webis_uuid("benchmark", url), Origin("texts", 0)
                write(Document(id=url, uuid=uuid, url=url, origin=origin, body=text))
    publish_index(to, list(map(sink.path_of, names)), sink.analysis)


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


ENGINES = {
    "warcdex": (build_warcdex, open_warcdex),
    "bm25s": (build_bm25s, open_bm25s),
    "tantivy": (build_tantivy, open_tantivy),
}


def timed_queries(search: Search, queries: list[str]) -> dict[str, object]:
    hits, seconds = list(map(search, queries)), []
    for query in queries:
        started = time.perf_counter()
        search(query)
        seconds.append(time.perf_counter() - started)
    return {"ms": 1000 * median(seconds), "hits": hits}


def compare(folder: Path, documents: int) -> None:
    print(f"\n{documents:,} documents  build s  CPU s  peak MB  index MB  query ms  same hits")
    builds, own_hits = {}, None
    for engine in ENGINES:
        index = folder / f"{engine}-{documents}"
        index.mkdir()
        child = [sys.executable, __file__, "--documents", documents, "--child", engine, index]
        builds[engine] = build = cost_of([*child, "build"], watch_memory=True)
        answers = json.loads(cost_of([*child, "query"]).output)
        own_hits = own_hits or answers["hits"]
        same = sum(len({*a} & {*b}) for a, b in zip(own_hits, answers["hits"], strict=True))
        size = sum(path.stat().st_size for path in index.iterdir() if path.is_file())
        print(
            f"{engine:<{len(f'{documents:,} documents')}}{build.wall:9.1f}{build.cpu:7.1f}"
            f"{build.all_mb:9.0f}{size / 1e6:10.1f}{answers['ms']:10.2f}"
            f"{same / sum(map(len, own_hits)):11.0%}"
        )
    print(f"Build time over bm25s's: {builds['warcdex'].wall / builds['bm25s'].wall:.2f}")


def whole_command(folder: Path, documents: int, workers: int) -> None:
    """With all that `compare` leaves out: the cluster, reading WET, and detecting languages."""
    wet, to = folder / f"{documents}.wet", folder / f"command-{documents}"
    with wet.open("wb") as file:
        for number, (url, text) in enumerate(pages(folder, documents)):
            file.write(_WET % (number, url.encode(), len(text), text.encode()))
    flags = ("--to", to, "--stemmer", "porter", "--workers", workers)
    cost = cost_of(warcdex("postings", "build", wet, *flags), watch_memory=True)
    if (indexed := json.loads(cost.output)["documents"]) != documents:
        sys.exit(f"The index has {indexed:,} of {documents:,} documents.")
    print(
        f"`postings build` from WET, {workers} workers: {cost.wall:.1f} s, {cost.cpu:.1f} CPU s; "
        f"peak MB: {cost.driver_mb:.0f} the driver, {cost.largest_other_mb:.0f} a worker"
    )


def run_child(engine: str, index: Path, step: str, documents: int) -> None:
    build, opened = ENGINES[engine]
    if step == "build":
        build(pages(index.parent, documents), index)
    else:
        queries = (index.parent / "queries").read_text().splitlines()
        print(json.dumps(timed_queries(opened(index), queries)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=positive, default=30_000, help="also run at a tenth")
    parser.add_argument("--workers", type=positive, default=2)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        engine, index, step = arguments.child
        run_child(engine, Path(index), step, arguments.documents)
        return
    adopt_orphans()
    with TemporaryDirectory() as name:
        write_corpus(arguments.documents, folder := Path(name))
        for documents in (max(arguments.documents // 10, 1), arguments.documents):
            compare(folder, documents)
            whole_command(folder, documents, arguments.workers)


if __name__ == "__main__":
    main()
