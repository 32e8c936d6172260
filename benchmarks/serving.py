"""Times `serve` with four clients on loopback, over a mix of queries on real-sized pages.

    python benchmarks/serving.py FOLDER

FOLDER is the data folder of a node of its own. The index is built there once, and kept.
"""

import argparse
import hashlib
import json
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
import urllib3
from measuring import HERE, cost_of, positive, warcdex
from query_mix import Text, mix
from topic_runs import command_of, spread
from varied_pages import SAMPLES, write_crawl

from indexer.servers import local_node
from indexer.servers.elasticsearch.connection import Server, session

ROUTES = {"API": "api/search", "page": ""}
_TEXTS = 500


class Answer(NamedTuple):
    kind: str
    query: str
    route: str
    ms: float
    digest: bytes


class Round(NamedTuple):
    answers: list[Answer]
    seconds: float
    own_cpu: float
    node_cpu: float


def built(pages: int) -> tuple[str, list[Text]]:
    """The index, and some of its texts."""
    index = f"serving-{pages}"
    with session(Server.at(())) as client:
        # A few of the sample's pages have no text.
        if client.count(index=index, ignore_unavailable=True)["count"] < 0.98 * pages:
            with TemporaryDirectory() as crawl:
                write_crawl(SAMPLES, pages, Path(crawl))
                cost_of(warcdex("index", crawl, "--index", index, "--run-dir", f"{crawl}/.run"))
        fields = ["warc_target_hostname", "body_lang*"]
        found = client.search(index=index, size=_TEXTS, sort=["uuid"], source=fields)
    texts = (hit["_source"] for hit in found["hits"]["hits"])
    return index, [Text(one.pop(fields[0]), " ".join(map(str, one.values()))) for one in texts]


@contextmanager
def serving(version: Path, index: str) -> Iterator[tuple[str, psutil.Process]]:
    call = list(map(str, [*command_of(version), "serve", "--index", index, "--port", 0]))
    with psutil.Popen(call, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (url := re.search(r"http://\S+", process.stdout.readline())):
                sys.exit(f"`serve` of {version} did not start.")
            yield url[0], process
        finally:
            process.terminate()


def ask(
    url: str, queries: Sequence[tuple[str, str]], clients: int, *watched: psutil.Process
) -> Round:
    """Each client sends its next query as soon as it has an answer. The routes take turns."""
    connections = urllib3.PoolManager(maxsize=clients, retries=False)

    def answer(number: int) -> Answer:
        (kind, query), route = queries[number], list(ROUTES)[number % len(ROUTES)]
        started = time.perf_counter()
        found = connections.request("GET", url + ROUTES[route], fields={"q": query})
        ms = 1000 * (time.perf_counter() - started)
        if found.status != 200 or (route == "API" and json.loads(found.data)["partial"]):
            sys.exit(f"No whole answer to {query}: {found.status} {found.data[:300]!r}")
        return Answer(kind, query, route, ms, hashlib.sha256(found.data).digest())

    def clocks() -> list[float]:
        return [time.monotonic(), *(sum(one.cpu_times()[:2]) for one in watched)]

    before = clocks()
    with ThreadPoolExecutor(clients) as threads:
        answers = list(threads.map(answer, range(len(queries))))
    return Round(answers, *(end - start for start, end in zip(before, clocks(), strict=True)))


def show(version: str, rounds: Sequence[Round]) -> None:
    answers = [one for each in rounds for one in each.answers]

    def line(name: str, some: Sequence[Answer]) -> None:
        times = sorted(one.ms for one in some)
        last = times[math.ceil(0.99 * len(times)) - 1]
        print(f"  {name:22}{len(times):8}{median(times):12.0f}{last:12.0f}")

    print(f"{version:24}{'queries':>8}{'median, ms':>12}{'99th, ms':>12}")
    line("all", answers)
    for route in ROUTES:
        line(route, [one for one in answers if one.route == route])
    kinds = [[one for one in answers if one.kind == kind] for kind in {a.kind for a in answers}]
    for some in sorted(kinds, key=lambda some: -median(one.ms for one in some)):
        line(some[0].kind, some)
    each = 1000 / len(rounds[0].answers)
    figures = {
        "A round's median, ms": [median(one.ms for one in each.answers) for each in rounds],
        "Queries a second": [len(one.answers) / one.seconds for one in rounds],
        "CPU a query in `serve`, ms": [each * one.own_cpu for one in rounds],
        "CPU a query in the node, ms": [each * one.node_cpu for one in rounds],
    }
    for title, values in figures.items():
        print(f"  {title}: {spread(values)}")
    for one in sorted(answers, key=lambda one: -one.ms)[:5]:
        print(f"  {one.ms:.0f} ms: {one.query}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times `serve` on a large index.")
    parser.add_argument("folder", type=Path, help="for the node and its index, which are kept")
    parser.add_argument("--other", type=Path, help="a python, or a source folder, to compare with")
    parser.add_argument("--pages", type=positive, default=100_000)
    parser.add_argument("--clients", type=positive, default=4)
    parser.add_argument("--queries", type=positive, default=200, help="in a round; all are new")
    parser.add_argument("--rounds", type=positive, default=4)
    parser.add_argument("--warm-ups", type=int, default=2, help="rounds for Java's compiler")
    given = parser.parse_args()

    os.environ["WARCDEX_DATA_DIR"] = str(given.folder.absolute())
    versions = {"This version": HERE.parent} | ({"The other": given.other} if given.other else {})
    with ExitStack() as stack:
        if not local_node.find():
            stack.callback(local_node.stop)
        node = psutil.Process(local_node.start().pid)
        index, texts = built(given.pages)
        sites = {name: stack.enter_context(serving(one, index)) for name, one in versions.items()}
        client = stack.enter_context(session(Server.at(())))
        rounds: dict[str, list[Round]] = {name: [] for name in sites}
        for seed in range(given.warm_ups + given.rounds):
            queries = mix(texts, given.queries, seed)
            for name, (url, process) in sites.items():
                # No version may gain from the answers that the node has kept.
                client.indices.clear_cache(index=index, query=True, request=True)
                rounds[name].append(ask(url, queries, given.clients, process, node))
    for name, own in rounds.items():
        show(name, own[given.warm_ups :])
    sides = ([one for each in own for one in each.answers] for own in rounds.values())
    pairs = zip(*sides, strict=True)
    if unequal := [one[0].query for one in pairs if one[0].digest != one[-1].digest]:
        sys.exit(f"The versions answer {len(unequal)} queries differently, such as {unequal[:5]}.")


if __name__ == "__main__":
    main()
