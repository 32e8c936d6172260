import csv
import gzip
import io
import random
from collections import Counter
from uuid import UUID

import pytest

from indexer.common.errors import SetupError
from indexer.common.storage import fingerprint
from indexer.document.document import webis_uuid
from indexer.document.shard import Shard
from indexer.passes import exchange
from indexer.passes.contract import PassJob
from indexer.passes.exchange import Inbox
from indexer.passes.join import signal_join, steps
from indexer.passes.join.side_rows import read_side_files
from indexer.passes.join.signal_join import SignalJoin
from indexer.signals import portions
from indexer.signals.kinds import Kind, SideFile, key_of
from indexer.signals.side_files import read_rows
from indexer.sources.remote import Access
from tests.inline import InlinePool


class ReversedPool(InlinePool):
    def map(self, stage, items):
        return super().map(stage, items[::-1])


def join_of(folder, **contents):
    folder.mkdir(exist_ok=True)
    for kind, content in contents.items():
        (folder / kind).write_bytes(content.encode() if isinstance(content, str) else content)
    side_files = (SideFile(Kind(kind), Shard(str(folder / kind), 0, "")) for kind in contents)
    return SignalJoin(folder, tuple(side_files), "x")


def stored_rows(join):
    inbox = Inbox(join.row_files(*join.side_files), range(steps.BUCKETS))
    rows = [pair for _, own in inbox.messages() for pair in zip(own[::2], own[1::2], strict=True)]
    return sorted(rows, key=lambda row: row[0])


def test_rows_of_one_page_meet_in_order_through_portions_and_relays(tmp_path, monkeypatch):
    monkeypatch.setattr(portions, "PORTION_CHARACTERS", 100)
    monkeypatch.setattr(signal_join, "TASK_BYTES", 2000)
    monkeypatch.setattr(exchange, "FAN_IN", 3)
    join = join_of(
        tmp_path,
        pageranks="".join(f"doc-{n % 7} 1\n" for n in range(70)),
        spamranks="".join(f"doc-{n % 7} {n}\n" for n in range(70)),
        anchortexts="".join(f"doc-{n % 7} text{n}\n" for n in range(70)),
    )
    pool, shards = (
        ReversedPool(PassJob(Access(), (join,))),
        [Shard(f"/{n}", 0, "") for n in range(7)],
    )
    join.begin(pool, shards)
    for number, shard in enumerate(shards):
        names = [f"doc-{number}", *(f"other-{number}-{n}" for n in range(9))]
        steps.list_keys(join, shard, (key_of(name, "x") for name in names))
    join.reduce(pool, shards, None)

    assert Counter(pool.stages)["Sorting side files"] > 15 and "Passing rows on" in pool.stages
    for number, shard in enumerate(shards):
        assert join.signals_of(shard)(f"doc-{number}", "") == {
            "pageranks": 10,
            "spamranks": 63 + number,
            "anchortexts": [f"text{n}" for n in range(number, 70, 7)],
        }


def random_file(chance):
    """With all that depends on earlier lines, and sometimes with faults behind the sample."""
    kind, mark = chance.choice([*Kind, Kind.ANCHORS, Kind.ANCHORS]), chance.choice(",;\t")
    name = {Kind.SPAM: "spam", Kind.PAGE_RANK: "pagerank", Kind.ANCHORS: "anchor"}[kind]
    header = chance.choice(["", f"id{mark}{name}"])
    values = chance.choice([["0", "1"], ["0", "1"] * 99 + ["50"], ["7", "99"]])
    if kind is Kind.ANCHORS:
        values = ["größe", '""', '5" disk', 'a""', '"a, ""b"""', '"#\n#"" x\n# "\nend"']
        values += [f'"one\n\ndoc-1{mark}two\ndoc-2{mark}""\nthree"', f'"\ndoc-3{mark}"']
        values += ['"\n  more\n"', f'"a\n{mark}\n#b"', f'"c\n{header}\n""\n  "']
        values = chance.sample(values, 3) if mark != "\t" else values[:4]
    lines = [f"doc-{chance.randrange(30)}{mark}{chance.choice(values)}" for _ in range(300)]
    faults = chance.choice([[], [], ["x", "\udcff"], [f'doc-1{mark}"a', f'doc-1{mark}"a"b']])
    for odd in [
        "",
        f'# a{mark}"comment',
        header,
        "\ufeff",
        *faults,
    ]:
        lines.insert(chance.randrange(200, 300), odd)
    text = "\n".join([header, *lines]).replace("\n", chance.choice(["\n", "\r\n", "\r"]))
    encoding = "utf-8" if faults else chance.choice(["utf-8", "utf-8-sig", "utf-16"])
    content = text.encode(encoding, "surrogateescape")
    return {kind.value: chance.choice([content, gzip.compress(content)])}


def outcome(read):
    try:
        return read()
    except SetupError as error:
        return str(error)


@pytest.mark.parametrize("seed", range(40))
def test_a_file_in_portions_gives_the_rows_or_the_error_of_the_whole(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(portions, "PORTION_CHARACTERS", chance.randrange(150, 400))
    join = join_of(tmp_path, **random_file(chance))

    def whole():
        rows = [(key_of(name, "x"), value) for name, value, _ in read_rows(*join.side_files)]
        return sorted(rows, key=lambda row: row[0])

    def in_portions():
        read_side_files(ReversedPool(), join)
        assert len(join.row_files(*join.side_files)) > 4
        return stored_rows(join)

    assert outcome(in_portions) == outcome(whole)


@pytest.mark.parametrize("seed", range(8))
def test_quoted_cells_keep_lines_that_look_blank_or_like_comments(tmp_path, monkeypatch, seed):
    chance, text = random.Random(seed), io.StringIO()
    monkeypatch.setattr(portions, "PORTION_CHARACTERS", 100)
    bits = ["\n", "\n", "\r\n", " ", "#", ",", ";", '"', "more", "id,anchor"]
    rows = [(f"doc-{n}", "".join(chance.choices(bits, k=5))) for n in range(60)]
    writer = csv.writer(text, delimiter=chance.choice(",;"))
    writer.writerows(row[:: -1 if seed % 2 else 1] for row in [("id", "anchor"), *rows])
    join = join_of(tmp_path, anchortexts=text.getvalue())
    read_side_files(InlinePool(), join)
    assert stored_rows(join) == sorted(
        (key_of(name, "x"), " ".join(anchor.split())) for name, anchor in rows if anchor.strip()
    )


def test_a_file_that_was_read_in_part_is_read_on_and_leaves_no_text(tmp_path, monkeypatch):
    monkeypatch.setattr(portions, "PORTION_CHARACTERS", 100)
    join = join_of(tmp_path, pageranks="".join(f"doc-{n} {n}.5\n" for n in range(70)))
    with pytest.raises(KeyboardInterrupt):
        read_side_files(InlinePool(tasks=4), join)
    done = {path: path.stat().st_ino for path in join.rows_folder(*join.side_files).glob("?")}
    assert len(done) == 3 and not join.has_rows(*join.side_files)

    read_side_files(InlinePool(), join)
    assert stored_rows(join) == sorted((key_of(f"doc-{n}", "x"), n + 0.5) for n in range(70))
    assert all(path.stat().st_ino == number for path, number in done.items())
    assert not list(tmp_path.rglob("*.text"))


def test_an_ids_key_is_the_uuid_that_a_mapfile_stores():
    for name in ["doc-1", "<urn:uuid:1>", "größe"]:
        assert key_of(name, "corpus") == UUID(webis_uuid("corpus", name)).bytes
    assert key_of("urn:uuid:1", "corpus") == key_of("<urn:uuid:1>", "corpus")


def test_rows_that_an_earlier_release_left_are_not_taken_for_current(tmp_path):
    side_file = SideFile(Kind.SPAM, Shard("/labels.csv", 0, ""))
    rows = tmp_path / "join-1" / fingerprint("x") / "rows" / f"spamranks-{side_file.file.key}"
    rows.mkdir(parents=True)
    (rows / "complete").write_text('{"spills": 1, "addresses": false}')
    assert not steps.Join(tmp_path, (side_file,), "x").has_rows(side_file)
