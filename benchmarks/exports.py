"""Each format of an export beside plain JSON lines: size, CPU to write and to read, and memory."""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import SAMPLE, Cost, adopt_orphans, cost_of, positive, warcdex, write_pages

KINDS = (
    "jsonl",
    "jsonl --compression gzip",
    "jsonl --compression zstd",
    "parquet",
    "protobuf",
    "xml",
)


def export(source: Path, to: Path, pages: int, kind: str = "jsonl") -> Cost:
    call = warcdex("export", source, "--to", to, "--workers", 1, "--format", *kind.split())
    cost = cost_of(call, watch_memory=True)
    if json.loads(cost.output)["indexed"] != pages:
        sys.exit(f"This was to export {pages:,} pages: {cost.output}")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=positive, default=10_000)
    parser.add_argument("--sample", type=Path, default=SAMPLE)
    arguments = parser.parse_args()
    adopt_orphans()
    print("| Format | Size | CPU of the export | CPU of reading it | Worker's peak, MB |")
    print("|---|---|---|---|---|")
    with TemporaryDirectory() as temporary:
        archive, pages, plain = Path(temporary, "pages.warc.gz"), arguments.pages, None
        write_pages(arguments.sample, pages, archive)
        for number, kind in enumerate(KINDS):
            to, again = Path(temporary, f"to{number}"), Path(temporary, f"again{number}")
            written = export(archive, to, pages, kind)
            size = sum(path.stat().st_size for path in to.glob("[!.]*"))
            figures = size, written.cpu, 0 if kind == "xml" else export(to, again, pages).cpu
            plain = plain or figures
            ratios = (f"{a / b:.2f}" if a else "" for a, b in zip(figures, plain, strict=True))
            print(f"| `{kind}` | {' | '.join(ratios)} | {written.largest_other_mb:.0f} |")


if __name__ == "__main__":
    main()
