"""Times topic runs on Cranfield in turns with another version, and checks that they are equal.

mkdir other && git archive COMMIT | tar -x -C other
python benchmarks/topic_runs.py other
"""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from measuring import HERE, cost_of, own_node, positive, warcdex

from indexer.servers import local_node

CRANFIELD = HERE.parents[1] / "shared" / "data" / "relevance"
MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Kind(NamedTuple):
    flags: str
    every: int = 1
    """Of the slow kinds, only every so-manieth topic is run."""


KINDS = {
    "default": Kind(""),
    "bm25": Kind("--ranking bm25"),
    "expand": Kind("--expand", 5),
    "k1-b": Kind("--ranking bm25 --k1 0.9 --b 0.4", 15),
    "semantic": Kind("--mode semantic", 5),
    "hybrid": Kind("--mode hybrid", 5),
}


class Timing(NamedTuple):
    whole: float
    """Seconds of the command. The others are milliseconds a topic, without the command's start."""
    wall: float
    client: float
    node: float


def command_of(version: Path) -> list[object]:
    """For another install's python, or for a folder with the source."""
    if version.is_dir():
        return ["env", f"PYTHONPATH={version.absolute()}", sys.executable, "-P", "-m", "indexer"]
    return [version, "-P", "-m", "indexer"]


def timed(
    call: Sequence[object], topics: Sequence[str], folder: Path, node: psutil.Process
) -> tuple[Timing, bytes]:
    """With the run."""
    costs = []
    for some in topics[:1], topics:
        (folder / "topics").write_text("\n".join(some))
        before = sum(node.cpu_times()[:2])
        cost = cost_of([*call, "--topics", folder / "topics", "--run", folder / "run"])
        costs.append((cost.wall, cost.cpu, sum(node.cpu_times()[:2]) - before))
    each = (1000 * (many - one) / (len(topics) - 1) for one, many in zip(*costs, strict=True))
    return Timing(cost.wall, *each), (folder / "run").read_bytes()


def spread(values: Sequence[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def show(name: str, ours: Sequence[Timing], others: Sequence[Timing]) -> None:
    titles = "whole command, s", "a topic, ms", "the client's CPU, ms", "the node's CPU, ms"
    print(f"{name}: the runs are equal.\n  {'':22}{'this':28}{'other':28}other / this")
    for place, title in enumerate(titles):
        own, other = ([one[place] for one in side] for side in (ours, others))
        ratios = [theirs / mine for mine, theirs in zip(own, other, strict=True)]
        print(f"  {title:22}{spread(own):28}{spread(other):28}{spread(ratios)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times topic runs beside another version's.")
    parser.add_argument("other", type=Path, help="its python, or the folder with its source")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=["default"])
    parser.add_argument("--rounds", type=positive, default=5)
    parser.add_argument("--warm-ups", type=positive, default=3, help="rounds for the compilers")
    parser.add_argument("--index", help="one of Cranfield on the local node, in place of a new one")
    given = parser.parse_args()

    topics = (CRANFIELD / "topics.tsv").read_text().splitlines()
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, index = Path(scratch), given.index or "cranfield"
        # Both start from bytecode, as installs do.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(folder / "bytecode"))
        if not given.index:
            stack.enter_context(own_node(folder / "node"))
            needs_vectors = {"semantic", "hybrid"} & set(given.only)
            flags = ["--enrich", "embedding", "--embedding-model", MODEL] if needs_vectors else []
            cost_of(warcdex("index", CRANFIELD / "pages.warc.gz", "--index", index, *flags))
        node = psutil.Process(local_node.start().pid)
        for name in given.only:
            kind, sides = KINDS[name], (list[Timing](), list[Timing]())
            for _ in range(given.warm_ups + given.rounds):
                runs = set()
                for version, timings in zip((HERE.parent, given.other), sides, strict=True):
                    call = [*command_of(version), "search", "--index", index, *kind.flags.split()]
                    timing, run = timed(call, topics[:: kind.every], folder, node)
                    timings.append(timing)
                    runs.add(run)
                if len(runs) > 1 or not run:
                    sys.exit(f"The runs of {name} differ, or are empty.")
            show(name, *(timings[given.warm_ups :] for timings in sides))


if __name__ == "__main__":
    main()
