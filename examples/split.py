"""Cuts the example crawl into four files, for trying batches: `python split.py FOLDER`."""

import gzip
import re
import sys
from pathlib import Path

PARTS = 4


def split(folder: Path) -> None:
    crawl = gzip.decompress(Path(__file__).with_name("crawl.warc.gz").read_bytes())
    records = re.split(rb"(?=WARC/1\.1\r\n)", crawl)[1:]
    folder.mkdir(parents=True, exist_ok=True)
    for part in range(PARTS):
        share = records[len(records) * part // PARTS : len(records) * (part + 1) // PARTS]
        path = folder / f"part-{part + 1}.warc.gz"
        path.write_bytes(b"".join(map(gzip.compress, share)))
        print(path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    split(Path(sys.argv[1]))
