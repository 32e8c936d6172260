"""From WARCs to a searchable index on the local node: `warcdex index` beside peer_index.py."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from itertools import count, pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from elasticsearch import Elasticsearch
from fastwarc.warc import ArchiveIterator
from measuring import HERE, SAMPLE, adopt_orphans, cost_of, own_node, positive, warcdex, write_pages

from indexer.servers import local_node as node
from indexer.servers.elasticsearch.connection import Server, connect
from indexer.servers.elasticsearch.plugins import common_plugins
from indexer.servers.elasticsearch.template import build_template

# The peer cannot divide a file. So many give equal shares to two, three, four or six cores.
FILES = 12
WARM_UP_PAGES = 4000
Command = Callable[[Path, str], list[object]]


class Job(NamedTuple):
    wall: float
    client_cpu: float
    server_cpu: float
    all_cpu: float
    index_mb: float


def write_archives(sample: Path, pages: int, folder: Path) -> Path:
    whole = folder / "whole.warc.gz"
    write_pages(sample, pages, whole)
    starts = [record.stream_pos for record in ArchiveIterator(str(whole), parse_http=False)]
    cuts = {starts[pages * part // FILES] for part in range(FILES)} | {whole.stat().st_size}
    with whole.open("rb") as file:
        for number, (start, end) in enumerate(pairwise(sorted(cuts))):
            (folder / f"{number:02}.warc.gz").write_bytes(file.read(end - start))
    whole.unlink()
    return folder


def commands(client: Elasticsearch, folder: Path) -> dict[str, Command]:
    body = folder / "index.json"
    body.write_text(json.dumps(build_template(plugins=common_plugins(client))["template"]))
    peer = [sys.executable, HERE / "peer_index.py"]
    return {
        "warcdex": lambda archives, index: warcdex("index", archives, "--index", index),
        "peer": lambda archives, index: [*peer, archives, index, body],
    }


def check(client: Elasticsearch, index: str, pages: int) -> None:
    """Without a refresh, which is part of each job."""
    for text in ("body_lang", "full_body_lang"):
        found = client.count(index=index, query={"exists": {"field": text}})["count"]
        if found != pages:
            sys.exit(f"A search of {index} finds {text} in {found:,} of {pages:,} pages.")
    fields = client.indices.get_mapping(index=index)[index]["mappings"]["properties"]
    for text in (name for name in fields if name.endswith("_lang")):
        for suffix, field in fields[text].get("properties", {}).items():
            if field.get("analyzer") != f"{suffix}_text":
                sys.exit(f"In {index}, {text}.{suffix} lacks its language's analyzer: {field}")


def measure(client: Elasticsearch, pid: int, command: list[object], index: str, pages: int) -> Job:
    server = psutil.Process(pid)
    before = sum(server.cpu_times()[:2])
    cost = cost_of(command)
    server_cpu = sum(server.cpu_times()[:2]) - before
    check(client, index, pages)
    # The store's own size lags behind, and counts files that are about to be deleted.
    (shard,) = client.indices.segments(index=index)["indices"][index]["shards"]["0"]
    size = sum(one["size_in_bytes"] for one in shard["segments"].values() if one["search"])
    # This also ends its merges, which would run into the next job.
    client.indices.delete(index=index)
    return Job(cost.wall, cost.cpu, server_cpu, cost.cpu + server_cpu, size / 1e6)


def report(jobs: dict[str, list[Job]], pages: int) -> None:
    print(f"{pages:,} pages; median (range) of {len(jobs['peer'])} rounds")
    print(f"{'':16}{'warcdex':28}{'peer':28}peer / warcdex")
    labels = ("Wall, s", "Client CPU, s", "Server CPU, s", "All CPU, s", "Index, MB")
    for column, label in enumerate(labels):
        ours, theirs = ([job[column] for job in jobs[name]] for name in ("warcdex", "peer"))
        ratios = [peer / own for own, peer in zip(ours, theirs, strict=True)]
        print(f"{label:16}{spread(ours, 1):28}{spread(theirs, 1):28}{spread(ratios, 2)}")


def spread(values: list[float], digits: int) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=positive, default=50_000)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--sample", type=Path, default=SAMPLE, help="a WARC of HTML pages")
    options = parser.parse_args()
    if not options.sample.is_file():
        parser.error(f"{options.sample} does not exist. Name a WARC with --sample.")

    with TemporaryDirectory() as scratch, own_node(Path(scratch, "data")):
        adopt_orphans()
        server, folder, numbers = node.start(), Path(scratch), count()
        # Not on the peer's command line, where other users could read the secret.
        os.environ["ES_URL"] = server.url_with_secret
        client = connect(Server.at(server.url))
        contenders = commands(client, folder)

        def in_turns(pages: int, rounds: int) -> dict[str, list[Job]]:
            archives = write_archives(options.sample, pages, folder / f"archives-{next(numbers)}")
            jobs: dict[str, list[Job]] = {name: [] for name in contenders}
            for number in range(rounds):
                # There and back, so that a server which still gains speed favours neither.
                for name in list(contenders)[:: -1 if number % 2 else 1]:
                    index = f"{name}-{next(numbers)}"
                    command = contenders[name](archives, index)
                    jobs[name].append(measure(client, server.pid, command, index, pages))
            return jobs

        in_turns(min(options.pages, WARM_UP_PAGES), 1)
        report(in_turns(options.pages, options.rounds), options.pages)


if __name__ == "__main__":
    main()
