"""What a search costs when its hits are long pages, beside another install if one is named."""

import argparse
import json
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from indexer.document.capture import Origin
from indexer.document.document import Document, webis_uuid
from indexer.document.tally import Tally
from indexer.servers.elasticsearch.connection import Server, connect
from indexer.servers.solr.server import SolrServer
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from indexer.sinks.sink import Sink
from indexer.sinks.solr.sink import SolrSink

INDEX = "benchmark-long-pages"
LONGEST_SECONDS = 60
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
# Through the public function, which every release has.
TIMED = """
import json, sys, time
from indexer import search_index
query, place = sys.argv[1], json.loads(sys.argv[2])
search_index(query, size=0, **place)
started = time.perf_counter()
hits = search_index(query, **place).hits
print(f"{time.perf_counter() - started:.2f} s, {sum(bool(hit.highlights) for hit in hits)} marked")
"""


class Case(NamedTuple):
    name: str
    pages: int
    word: str
    text: Callable[[], str]
    lang: str = "en"


def prose(characters: int) -> str:
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 8))) for _ in range(20_000)]
    sentences = (" ".join(chance.choices(words, k=16)) for _ in range(characters // 97))
    return "".join(f"{one.capitalize()}. " for one in sentences)


CASES = (
    Case("10 of 3 MB, the word at the end", 10, "egret", lambda: prose(3_000_000) + "An egret."),
    Case("10 of 90 kB, no space", 10, "硬盘", lambda: "硬盘分区安装" * 5_000, "zh"),
    Case("10 of 90 kB, no sentence end", 10, "stork", lambda: "stork flies " * 7_500),
    Case("10 of 300 kB, no sentence end", 10, "heron", lambda: "heron flies " * 25_000),
    Case("1 of 300 kB, in each sentence", 1, "swan", lambda: "A swan flies. " * 21_500),
    Case("10 of 300 kB, in each sentence", 10, "crane", lambda: "A crane flies. " * 20_000),
)


def load(sink: Sink) -> None:
    sink.prepare()
    with sink.open("pages", Tally()) as write:
        for case in CASES:
            text = case.text()
            for name in (f"{case.word}-{number}" for number in range(case.pages)):
                page = Document(id=name, uuid=webis_uuid(INDEX, name), url="", origin=Origin("", 0))
                page.lang, page.body, page.full_body = case.lang, text, text
                write(page)
    sink.finish(True)


def timed(python: str, query: str, place: str) -> str:
    command = [python, "-P", "-c", TIMED, query, place]
    try:
        return subprocess.check_output(command, text=True, timeout=LONGEST_SECONDS).strip()
    except subprocess.TimeoutExpired:
        return f"given up after {LONGEST_SECONDS} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--es", default=(), help="without it or --solr, the local node")
    parser.add_argument("--solr")
    parser.add_argument("--against", metavar="PYTHON", help="the Python of another install")
    asked = parser.parse_args()
    place = json.dumps({"es": asked.es, "solr": asked.solr, "index": INDEX})
    server = SolrServer.at(asked.solr) if asked.solr else Server.at(asked.es)
    if asked.against:
        # The older install makes the index, since it could not open one of a newer format.
        flags = ["--solr", asked.solr] if asked.solr else ["--es", asked.es] if asked.es else []
        creating = [asked.against, "-P", "-m", "indexer", "index", EXAMPLES, "--index", INDEX]
        subprocess.run([*creating, *flags], check=True, capture_output=True)
    try:
        if isinstance(server, SolrServer):
            load(SolrSink(server, INDEX))
        else:
            load(ElasticsearchSink(server, INDEX))
        # In this order, since a server goes on with a search that was given up.
        for python in filter(None, (sys.executable, asked.against)):
            print(python)
            for case in CASES:
                print(f"  {case.name}: {timed(python, case.word, place)}", flush=True)
    finally:
        if isinstance(server, SolrServer):
            server.get("admin/collections", {"action": "DELETE", "name": INDEX})
        else:
            connect(server).indices.delete(index=INDEX)


if __name__ == "__main__":
    main()
