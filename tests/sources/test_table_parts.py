"""The parts of a table give the records of the whole."""

import bz2
import csv
import gzip
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indexer.common.errors import InputError
from indexer.sources import splitting
from indexer.sources.compression.codecs import zstd
from indexer.sources.inputs import find_shards, open_archive
from tests.pages import page
from tests.sinks.test_exports import write
from tests.sources.dividing import UNCACHED, filled_parts, read_shards

PIECES = [
    "word",
    "größer",
    "a, b",
    'said "no"',
    "\n",
    "\r\n",
    "\n7,looks,like a row\n",
    "\t",
    "BZh",
]
FLAWS = [b'"', b"\n", b"\r", b",x,y,z", b"\xef\xbb\xbf", b'\n"open\n', b"\n\n"]


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 400)


def rows_of(rng, count=150):
    """Some documents have several rows, and only the last date shows that the day comes first."""
    names = rng.choice([("id",), ("url",), (), ("id", "heading")])
    rows, number = [], 0
    for line in range(count):
        number += rng.random() < 0.8
        own = max(0, number - rng.randrange(9)) if rng.random() < 0.05 else number
        row = dict.fromkeys(names, f"http://example.org/{own}")
        text = " ".join(rng.choices(PIECES, k=rng.randrange(12) * (line > 20)))
        day = 25 if line == count - 1 else rng.randrange(1, 13)
        rows.append(row | {"text": f"{text} {own}", "date": f"{day:02}/03/2020"})
    return rows


def delimited(rows, separator=",", **more):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator, **more)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def from_r(rows):
    def line(cells):
        return ",".join('"{}"'.format(str(cell).replace('"', '\\"')) for cell in cells) + "\n"

    return (line(rows[0]) + "".join(line([n, *r.values()]) for n, r in enumerate(rows, 1))).encode()


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


WRITERS = {
    "a.csv": delimited,
    "excel.csv": lambda rows: b"\xef\xbb\xbf" + delimited(rows, ";", quoting=csv.QUOTE_ALL),
    "r.csv": from_r,
    "a.tsv": lambda rows: delimited(rows, "\t", lineterminator="\n"),
    "a.jsonl": lines,
}
COMPRESSORS = [bytes, bytes, gzip.compress, zstd.compress]


@pytest.mark.parametrize("name", WRITERS)
def test_text_tables_with_quoted_lines_and_bad_rows(tmp_path, name):
    filled = []
    for seed in range(4):
        rng = random.Random(f"{name} {seed}")
        stored = WRITERS[name](rows_of(rng)).splitlines(keepends=True)
        for line in rng.sample(range(40, len(stored) - 20), rng.choice([0, 12])):
            stored[line] = rng.choice([stored[line] + rng.choice(FLAWS), stored[line] * 2])
        (path := tmp_path / f"{seed}-{name}").write_bytes(COMPRESSORS[seed % 4](b"".join(stored)))
        filled.append(filled_parts(path, note=seed))
    assert sorted(filled)[1] > 3


SAVED = {
    "lone CR": lambda rows: delimited(rows).replace(b"\r\n", b"\r").replace(b"\n", b"\r"),
    "sep=": lambda rows: b"\xef\xbb\xbfsep=;\r\n" + delimited(rows, ";"),
    "joined": lambda rows: b"".join(b"\xef\xbb\xbf" + delimited(r) for r in (rows[:30], rows[30:])),
    "padded members": lambda rows: b"".join(
        gzip.compress(line) + bytes(9) for line in delimited(rows).splitlines(keepends=True)
    ),
}


@pytest.mark.parametrize("kind", SAVED)
def test_tables_as_users_save_them(tmp_path, kind):
    rows = [{"id": n // 2, "heading": n, "text": f'größer,\n"{n}"; ' * 3} for n in range(60)]
    (path := tmp_path / "a.csv").write_bytes(SAVED[kind](rows))
    assert filled_parts(path) > 4
    assert read_shards(find_shards([str(path)]).shards)[1].records == 30


@pytest.mark.parametrize("change", [lambda s: s.replace(b"Row 0", b"Row zero"), lambda s: s[:99]])
def test_a_part_notices_that_its_table_has_changed_since_the_survey(tmp_path, change):
    stored = delimited([{"id": n, "text": f"Row {n}"} for n in range(200)])
    (path := tmp_path / "a.csv").write_bytes(stored)
    first, *_ = shards = splitting.split(*find_shards([str(path)]).shards)
    read_shards([first])
    path.write_bytes(stored + b"200,It has grown\r\n")
    assert read_shards(shards)[1].records == 201
    path.write_bytes(change(stored))
    with pytest.raises(InputError, match="has changed during the run"):
        read_shards([first])


@pytest.mark.parametrize("group", [7, 100, 10**6])
def test_parquet_is_cut_inside_row_groups_too(tmp_path, group):
    for seed in range(2):
        table = pa.Table.from_pylist(rows_of(random.Random(seed), 300))
        pq.write_table(table, path := tmp_path / f"{seed}.parquet", row_group_size=group)
        assert filled_parts(path, note=seed) > 8


def test_a_later_version_of_a_row_is_in_the_part_of_the_earlier(tmp_path):
    ids = [*range(150), 50, *range(150, 400)]
    rows = [{"id": each, "text": f"Row {n}"} for n, each in enumerate(ids)]
    (path := tmp_path / "a.csv").write_bytes(delimited(rows))
    parts, _ = read_shards(splitting.split(*find_shards([str(path)]).shards))
    versions = [[r.capture.body for r in part if r.page_id == "50"] for part in parts]
    assert list(filter(None, versions)) == [[b"Row 50", b"Row 150"]]
    assert filled_parts(path) > 6


def test_a_row_is_found_from_any_part(tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(lines(rows_of(random.Random(0))))
    first, *_, last = shards = splitting.split(*find_shards([str(path)]).shards)
    wanted = read_shards(shards[:1])[0][0][0]
    for shard in (first, last):
        with open_archive(shard, UNCACHED) as archive:
            assert list(archive.records_at([wanted.origin])) == [wanted]


@pytest.mark.parametrize("pack", [bz2.compress, lambda stored: stored.decode().encode("utf-16")])
def test_slow_compression_and_wide_characters_leave_a_table_whole(tmp_path, pack):
    (path := tmp_path / "a.csv").write_bytes(pack(delimited(rows_of(random.Random(0)))))
    (whole,) = find_shards([str(path)]).shards
    assert splitting.is_large(whole) and splitting.split(whole) == [whole]


@pytest.mark.parametrize("format", ["jsonl", "parquet", "protobuf"])
def test_an_export_is_divided_unless_it_is_damaged(tmp_path, format):
    texts = (random.Random(n).randbytes(60).hex() for n in range(60))
    pages = [page(n, text, content_hash=str(n)) for n, text in enumerate(texts)]
    path, _ = write(tmp_path, pages, format)
    stored = path.read_bytes()
    assert filled_parts(path) > 4
    if format != "parquet":
        (packed := tmp_path / f"{path.name}.gz").write_bytes(gzip.compress(stored))
        assert filled_parts(packed) > 4
    path.write_bytes(stored[: len(stored) // 3] + bytes(999) + stored[len(stored) // 3 + 1000 :])
    assert filled_parts(path) <= 1
