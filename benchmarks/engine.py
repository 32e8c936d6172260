"""The search server's CPU a page under the shipped template and under variants, in one run."""

import argparse
import json
import shutil
import sys
import tarfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatch
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil
from measuring import HERE, SAMPLE, cost_of, positive, warcdex

from indexer.document.document import names_of
from indexer.document.fields import Kind
from indexer.servers import local_node as node
from indexer.servers.analysis import LANGUAGES
from indexer.servers.elasticsearch.connection import Server, connect
from indexer.servers.elasticsearch.plugins import PLUGINS
from indexer.servers.elasticsearch.template import build_template
from indexer.servers.local_node.paths import node_dir

Body = dict[str, Any]
SHIPPED = "shipped"
INDEX = "pages"
PAGES_A_REQUEST = 250
RELEASE = HERE.parent / "tests" / "stored" / "releases" / "882d2a2.tar.xz"
TEXT_FIELDS = [f"{name}_lang.{suffix}" for name in names_of(Kind.TEXT) for suffix in LANGUAGES]
NEVER_SORTED = ("warc_record_id", "warc_trec_id", "warc_target_path", "warc_target_query_string")


@dataclass(frozen=True)
class Variant:
    change: Callable[[Body], None] = lambda body: None
    node_settings: Mapping[str, object] = field(default_factory=dict)
    jvm_options: tuple[str, ...] = ()


class Load(NamedTuple):
    cpu: float
    bytes: int


Loads = dict[str, list[Load]]


def setting(name: str, value: object) -> Variant:
    return Variant(lambda body: body["settings"].update({f"index.{name}": value}))


def text_fields(kind: str, **options: object) -> Variant:
    def change(body: Body) -> None:
        rules = body["mappings"]["dynamic_templates"]
        rules[:0] = [
            {
                f"changed_{name}": {
                    "path_match": rule["path_match"].replace("*_lang", kind),
                    "mapping": rule["mapping"] | options,
                }
            }
            for entry in rules
            for name, rule in entry.items()
            if fnmatch(kind, pattern := rule["path_match"].partition(".")[0])
            or fnmatch(pattern, kind)
        ]

    return Variant(change)


def fewer_doc_values(body: Body) -> None:
    for name in NEVER_SORTED:
        mapping = body["mappings"]["properties"][name]
        mapping.get("fields", {}).get("raw", mapping)["doc_values"] = False


def as_in_format_1(body: Body) -> None:
    with tarfile.open(RELEASE) as packed:
        old = json.load(packed.extractfile("./template-dot.json"))["template"]
    body["mappings"], body["settings"]["analysis"] = old["mappings"], old["settings"]["analysis"]


def without_written_forms(body: Body) -> None:
    for entry in body["mappings"]["dynamic_templates"]:
        for rule in entry.values():
            rule["mapping"].pop("copy_to", None)


def without_respelling(body: Body) -> None:
    for analyzer in body["settings"]["analysis"]["analyzer"].values():
        analyzer.pop("char_filter", None)


def with_lucenes_respelling(body: Body) -> None:
    # The local node's own filter takes only escaped rules. This one changes nothing.
    body["settings"]["analysis"]["char_filter"]["respelling"]["mappings"] += ",\ue000=>\ue000"


def without_faster_steps(body: Body) -> None:
    with_lucenes_respelling(body)
    # The k-NN plugin then gives the codec, with Lucene's own norms.
    body["settings"] |= {"index.knn": True, "index.knn.derived_source.enabled": False}


def without_dictionaries(body: Body) -> None:
    for entry in body["mappings"]["dynamic_templates"]:
        for rule in entry.values():
            rule["mapping"].pop("fields", None)


VARIANTS = {
    "shipped-again": Variant(),
    "lucenes-respelling": Variant(with_lucenes_respelling),
    "no-faster-steps": Variant(without_faster_steps),
    "format-1": Variant(as_in_format_1),
    "no-written-forms": Variant(without_written_forms),
    "no-respelling": Variant(without_respelling),
    "no-plugins": Variant(without_dictionaries),
    "fewer-doc-values": Variant(fewer_doc_values),
    "no-norms": text_fields("*_lang", norms=False),
    "no-stemming": text_fields("*_lang", analyzer="standard"),
    "no-full-body-positions": text_fields("full_body_lang", index_options="freqs"),
    "term-vectors": text_fields("body_lang", term_vector="with_positions_offsets"),
    "best-compression": setting("codec", "best_compression"),
    # A short load never reaches the usual limits. Tiny ones show what reaching them costs.
    "translog-4mb": setting("translog.flush_threshold_size", "4mb"),
    "buffer-4mb": Variant(node_settings={"indices.memory.index_buffer_size": "4mb"}),
    "parallel-gc": Variant(jvm_options=("-XX:+UseParallelGC",)),
    "no-huge-methods": Variant(jvm_options=("-XX:+DontCompileHugeMethods",)),
}


def bulk_bodies(sample: Path, pages: int, folder: Path) -> list[bytes]:
    cost_of(warcdex("export", sample, "--to", folder, "--workers", 1))
    files = sorted(folder.glob("*.jsonl"))
    documents = [line for file in files for line in file.read_bytes().splitlines()]
    lines = [
        b'{"index":{"_id":"%b-%d"}}\n%b\n' % (json.loads(line)["uuid"].encode(), number, line)
        for number, line in zip(range(pages), cycle(documents))
    ]
    print(f"{pages:,} pages, {min(pages, len(documents)):,} of them distinct")
    return [b"".join(lines[at : at + PAGES_A_REQUEST]) for at in range(0, pages, PAGES_A_REQUEST)]


@contextmanager
def started(variant: Variant) -> Iterator[node.Node]:
    # A compiler thread that ended would leave its CPU time in the process's.
    jvm_options = (*variant.jvm_options, "-XX:-UseDynamicNumberOfCompilerThreads")
    options = node.NodeOptions(None, 0, variant.node_settings, jvm_options)
    with TemporaryDirectory() as folder:
        try:
            yield node.start(options, Path(folder))
        finally:
            node.stop(Path(folder))
            shutil.rmtree(node_dir(Path(folder)), ignore_errors=True)


def working_cpu(pid: int) -> float:
    """Without Java's compiler, which a long load hardly feels and a short one mostly measures."""
    process, compiling = psutil.Process(pid), 0.0
    for thread in process.threads():
        try:
            name = Path(f"/proc/{pid}/task/{thread.id}/comm").read_text()
        except OSError:
            continue
        if "CompilerThre" in name:
            compiling += thread.user_time + thread.system_time
    return sum(process.cpu_times()[:2]) - compiling


def load(server: node.Node, variant: Variant, bodies: list[bytes]) -> Load:
    body = build_template(plugins=[one.name for one in PLUGINS.values()])["template"]
    body["settings"] |= {"index.number_of_replicas": 0, "index.refresh_interval": -1}
    variant.change(body)
    with connect(Server.at(server.url)) as client:

        def send(lines: Any) -> None:
            if client.bulk(index=INDEX, operations=lines, filter_path="errors")["errors"]:
                sys.exit("The server refused documents.")

        client.indices.create(index=INDEX, body=body)
        # A language's first page adds its fields, at a cost that only a short load would feel.
        send([{"index": {}}, dict.fromkeys(TEXT_FIELDS, "")])
        before = working_cpu(server.pid)
        for lines in bodies:
            send(lines)
        client.indices.refresh(index=INDEX)
        client.indices.flush(index=INDEX)
        cpu = working_cpu(server.pid) - before
        # The store's own size lags behind, and counts files that are about to be deleted.
        segments = client.indices.segments(index=INDEX)["indices"][INDEX]["shards"]["0"][0]
        client.indices.delete(index=INDEX)
    return Load(cpu, sum(one["size_in_bytes"] for one in segments["segments"].values()))


def warmed(stack: ExitStack, variant: Variant, bodies: list[bytes], loads: int) -> node.Node:
    server = stack.enter_context(started(variant))
    for _ in range(loads):
        load(server, variant, bodies)
    return server


def compare(servers: dict[str, node.Node], bodies: list[bytes], rounds: int) -> Loads:
    loads: Loads = {name: [] for name in servers}
    for number in range(rounds):
        # There and back, so that a server which still gains speed favours no variant.
        for name in list(servers)[:: -1 if number % 2 else 1]:
            loads[name].append(load(servers[name], VARIANTS.get(name, Variant()), bodies))
    return loads


def measure(names: list[str], bodies: list[bytes], warm_up: int, rounds: int) -> Iterator[Loads]:
    of_node = [name for name in names if VARIANTS[name].node_settings or VARIANTS[name].jvm_options]
    with ExitStack() as stack:
        usual = warmed(stack, Variant(), bodies, warm_up)
        # These go first, while all nodes have had the same practice.
        with ExitStack() as inner:
            others = {name: warmed(inner, VARIANTS[name], bodies, warm_up) for name in of_node}
            if others:
                yield compare({SHIPPED: usual} | others, bodies, rounds)
        if of_index := [name for name in names if name not in of_node]:
            yield compare(dict.fromkeys([SHIPPED, *of_index], usual), bodies, rounds)


def report(loads: Loads, pages: int) -> None:
    cpu = {name: median(one.cpu for one in rounds) for name, rounds in loads.items()}
    size = {name: median(one.bytes for one in rounds) for name, rounds in loads.items()}
    print(f"{'':24}ms a page (range)      CPU   size   kB a page")
    for name, rounds in loads.items():
        each = [1000 * one.cpu / pages for one in rounds]
        print(
            f"{name:24}{median(each):5.2f} ({min(each):.2f} to {max(each):.2f})"
            f"{cpu[name] / cpu[SHIPPED]:7.2f}{size[name] / size[SHIPPED]:7.2f}"
            f"{size[name] / pages / 1000:12.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--pages", type=positive, default=1000)
    parser.add_argument("--warm-up", type=positive, default=5, help="loads that are not counted")
    parser.add_argument("--rounds", type=positive, default=4)
    parser.add_argument("--sample", type=Path, default=SAMPLE, help="a WARC of HTML pages")
    options = parser.parse_args()
    if not options.sample.is_file():
        parser.error(f"{options.sample} does not exist. Name a WARC with --sample.")
    if sys.platform != "linux":
        parser.error("The CPU time of Java's threads can be read on Linux only.")

    with TemporaryDirectory() as scratch:
        bodies = bulk_bodies(options.sample, options.pages, Path(scratch, "export"))
    for loads in measure(options.variants, bodies, options.warm_up, options.rounds):
        report(loads, options.pages)


if __name__ == "__main__":
    main()
