"""CPU time a page of reading a clean gzip WARC, for warcdex and for FastWARC."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from fastwarc.warc import ArchiveIterator, WarcRecordType
from measuring import SAMPLE, positive

from indexer.document.tally import Tally
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.reading import open_rendered_texts, to_captures
from indexer.sources.remote import Access


def ours(sample: Path) -> list[int]:
    (shard,), tally = find_shards([str(sample)]).shards, Tally()
    with open_archive(shard, Access()) as archive, open_rendered_texts(shard, Access()) as texts:
        return [len(each.body) for each in to_captures(archive.records(tally, None), texts, tally)]


def peer(sample: Path) -> list[int]:
    responses = ArchiveIterator(str(sample), WarcRecordType.response, fsspec_args=False)
    return [len(record.reader.read()) for record in responses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=21)
    parser.add_argument("--sample", type=Path, default=SAMPLE, help="a gzip WARC of HTML pages")
    options = parser.parse_args()
    if (sizes := ours(options.sample)) != peer(options.sample):
        parser.error("The two readers give different bodies for this sample.")

    sides: dict[str, Callable[[Path], list[int]]] = {"warcdex": ours, "FastWARC": peer}
    costs: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(options.rounds):
        for name, read in sides.items():
            started = time.process_time()
            read(options.sample)
            costs[name].append(1e6 * (time.process_time() - started) / len(sizes))
    print(f"CPU a page on {len(sizes):,} pages: median of {options.rounds} rounds")
    for name, rounds in costs.items():
        print(f"{name:20}{median(rounds):6.0f} µs")
    print(f"{'warcdex / FastWARC':20}{median(costs['warcdex']) / median(costs['FastWARC']):6.2f}")


if __name__ == "__main__":
    main()
