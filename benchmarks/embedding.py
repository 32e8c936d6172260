"""Embeds pages beside sentence-transformers (`peer`), or measures how well models rank (`rank`)."""

import argparse
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from itertools import cycle, islice, pairwise
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
from measuring import positive

from indexer import read_documents
from indexer.common.errors import WarcdexError
from indexer.enrich.enricher import BATCH_DOCUMENTS, Enricher, begun
from indexer.enrich.models.embedding import DEFAULT_MODEL, QueryEncoder, open_embedding, text_of
from indexer.enrich.placement import CPU, GPU, TORCH_CPU, Placement

SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
OTHER_MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Far beyond 512 tokens. The peer would otherwise lose time on text that no model sees.
CHARACTERS = 8000
LEAST_COSINE = 0.999

Page = dict[str, Any]


def pages_in(archive: Path, limit: int | None = None) -> list[Page]:
    documents = islice(read_documents(str(archive), language_model="py3langid"), limit)
    pages = [{k.partition("_lang.")[0]: v for k, v in each.items()} for each in documents]
    return [page | {"body": str(page.get("body", ""))[:CHARACTERS]} for page in pages]


def started(model: str, threads: int, max_passages: int | None = 0) -> Enricher:
    enricher = open_embedding(model, max_passages)
    enricher.start(threads)
    return enricher


def embedded(enricher: Enricher, pages: list[Page]) -> np.ndarray:
    """In the batches of a run, and like a run one batch ahead of a GPU."""
    outcomes, earlier = [], list
    for at in range(0, len(pages), BATCH_DOCUMENTS):
        batch = pages[at : at + BATCH_DOCUMENTS]
        later = begun(enricher, batch, ["a page"] * len(batch))
        outcomes += earlier()
        earlier = later
    return np.array([each["embedding"] for each in outcomes + earlier()], np.float32)


def start_worker(enricher: Enricher, threads: int) -> None:
    global own_enricher
    own_enricher = enricher
    enricher.start(threads)


def embed_in_worker(pages: list[Page]) -> np.ndarray:
    return embedded(own_enricher, pages)


def peers_of(model: str, device: str, texts: list[str]) -> dict[str, Callable[[int], Any]]:
    """As a user first calls it, in 32 bits, and beside a GPU's path also tuned as usual."""
    import torch
    from sentence_transformers import SentenceTransformer

    def loaded() -> SentenceTransformer:
        return SentenceTransformer(model, device="cuda" if device == GPU else "cpu")

    def run_of(peer: SentenceTransformer, **settings: Any) -> Callable[[int], Any]:
        # This is `encode`, with the model's prompt for documents if it has one.
        return lambda pages: peer.encode_document(texts[:pages], **settings)

    stored = next((plain := loaded()).parameters()).dtype
    peers = {f"{stored}, as loaded": run_of(plain)}
    if stored != torch.float32:
        peers[str(torch.float32)] = run_of(loaded().float())
    if device != CPU:
        size = 128 if device == GPU else 32
        peers[f"{torch.float16}, batches of {size}"] = run_of(loaded().half(), batch_size=size)
    return peers


def compare_with_peer(model: str, pages: list[Page], options: argparse.Namespace) -> bool:
    """Both sides get the same cores and one card. Returns whether their vectors agree."""
    cores = options.threads * options.workers
    os.environ["RAYON_NUM_THREADS"] = str(cores)
    import torch

    torch.set_num_threads(cores)
    enricher = open_embedding(model, 0, Placement(options.device))
    if options.device != CPU:
        # It keeps the card's process, and an error shows here as what it is.
        (keeper := copy(enricher)).start(options.threads)
        embedded(keeper, pages[:2])
    # One process each, so that every worker has started before the clock does.
    workers = [
        ProcessPoolExecutor(1, get_context("spawn"), start_worker, (enricher, options.threads))
        for _ in range(options.workers)
    ]

    def ours(count: int) -> np.ndarray:
        ends = [count * number // len(workers) for number in range(len(workers) + 1)]
        shares = [pages[start:end] for start, end in pairwise(ends)]
        parts = [w.submit(embed_in_worker, share) for w, share in zip(workers, shares, strict=True)]
        return np.concatenate([part.result() for part in parts if len(part.result())])

    runs = {"warcdex": ours} | peers_of(model, options.device, list(map(text_of, pages)))
    rates, vectors = defaultdict(list), {}
    for run in runs.values():
        run(len(pages) if options.device == GPU else 2)
    for _ in range(options.rounds):
        for name, run in runs.items():
            start = time.perf_counter()
            vectors[name] = np.asarray(run(len(pages)), np.float64)
            rates[name].append(len(pages) / (time.perf_counter() - start))
    for worker in workers:
        worker.shutdown()
    place = torch.cuda.get_device_name() if options.device == GPU else options.device
    print(f"{model} on {place}, {cores} core(s): {_spread(rates['warcdex'], 1)} pages/s")
    agree = True
    for name in list(runs)[1:]:
        theirs = vectors[name] / np.linalg.norm(vectors[name], axis=1, keepdims=True)
        cosine = (vectors["warcdex"] * theirs).sum(axis=1).min()
        ratios = _spread(np.divide(rates["warcdex"], rates[name]), 2)
        print(f"  sentence-transformers, {name}: smallest cosine {cosine:.6f}, speed {ratios}x")
        agree &= cosine >= LEAST_COSINE or not name.startswith(str(torch.float32))
    return agree


def _spread(values: Any, decimals: int) -> str:
    middle, least, most = (f"{pick(values):.{decimals}f}" for pick in (median, min, max))
    return f"{middle} ({least} to {most})"


def pages_for_peer(data: Path, count: int) -> list[Page]:
    if data.is_dir():
        # Real pages from the web, and up to a third of short ones in many languages.
        short = pages_in(data / "language" / "pages.warc.gz")[::25][: count // 3]
        pages = pages_in(data / "extraction" / "pages.warc.gz", count - len(short)) + short
    else:
        pages = pages_in(data, count)
    # A repeated page gets a title of its own, since warcdex would embed equal texts once.
    return [
        {
            "title": f"{page.get('title', '')} {number // len(pages) or ''}".strip(),
            "body": page["body"],
        }
        for number, page in zip(range(count), cycle(pages))
    ]


def cranfield_ndcg(data: Path, enricher: Enricher, queries: QueryEncoder) -> float:
    import pytrec_eval

    pages = pages_in(data / "relevance" / "pages.warc.gz")
    lines = (data / "relevance" / "topics.tsv").read_text().splitlines()
    topics = dict(line.split("\t") for line in lines)
    scores = np.array(queries.encode(list(topics.values()))) @ embedded(enricher, pages).T
    ids = [page["warc_trec_id"] for page in pages]
    run = {
        t: dict(zip(ids, row, strict=True)) for t, row in zip(topics, scores.tolist(), strict=True)
    }
    with (data / "truth" / "qrels.txt").open() as file:
        judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(file), {"ndcg_cut.10"})
    return fmean(each["ndcg_cut_10"] for each in judge.evaluate(run).values())


def cross_language_mrr(data: Path, enricher: Enricher, queries: QueryEncoder) -> float:
    """The translated titles of Debian's guide are queries for its English pages."""
    guide = pages_in(data / "guide" / "debian-guide.warc.gz")
    english = {_file(page): page for page in guide if "/en/" in page["warc_target_path"]}
    places = {file: place for place, file in enumerate(english)}
    asked = [
        (_unnumbered(page["title"]), places[_file(page)])
        for page in guide
        if _file(page) in english and page["title"] != english[_file(page)]["title"]
    ]
    vectors = np.array(queries.encode([title for title, _ in asked]))
    scores = vectors @ embedded(enricher, list(english.values())).T
    return fmean(1 / (row >= row[at]).sum() for row, (_, at) in zip(scores, asked, strict=True))


def _file(page: Page) -> str:
    return page["warc_target_path"].rpartition("/")[2]


def _unnumbered(title: str) -> str:
    """A section's number is the same in every language, and would give the page away."""
    return re.sub(r"\b([A-F]|\d+)\.(\d+\.)*|\d+", "", title).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("peer", "rank"))
    parser.add_argument("data", type=Path, help="the folder of test data, or for `peer` an archive")
    parser.add_argument("--model", action="append", help="repeatable")
    parser.add_argument("--threads", type=positive, default=1)
    parser.add_argument("--device", choices=(CPU, GPU, TORCH_CPU), default=CPU, help="for `peer`")
    parser.add_argument("--workers", type=positive, default=1, help="for `peer`")
    parser.add_argument("--pages", type=positive, default=96, help="for `peer`")
    parser.add_argument("--rounds", type=positive, default=3, help="for `peer`")
    options = parser.parse_args()
    if options.measure == "peer":
        if options.device == GPU:
            cards = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
            os.environ["CUDA_VISIBLE_DEVICES"] = cards.partition(",")[0]
        pages = pages_for_peer(options.data, options.pages)
        for model in options.model or (SMALL_MODEL, DEFAULT_MODEL):
            if not compare_with_peer(model, pages, options):
                sys.exit(f"A cosine is below {LEAST_COSINE}.")
        return
    for model in options.model or (SMALL_MODEL, OTHER_MULTILINGUAL_MODEL, DEFAULT_MODEL):
        both = started(model, options.threads), QueryEncoder(model)
        print(
            f"{model}: Cranfield nDCG@10 {cranfield_ndcg(options.data, *both):.3f}, "
            f"across languages MRR {cross_language_mrr(options.data, *both):.3f}",
            flush=True,
        )


if __name__ == "__main__":
    try:
        main()
    except WarcdexError as error:
        sys.exit(str(error))
