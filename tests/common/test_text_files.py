"""Every kind of file that users write, in every way of saving it."""

import bz2
import gzip
import os
from functools import partial
from unittest.mock import patch

import pytest
from typer.main import get_command

from indexer.cli.main import app
from indexer.cli.options.config import read_config
from indexer.common.errors import WarcdexError
from indexer.common.trec import read_topics
from indexer.document.shard import Shard
from indexer.postings.text.stop_words import stop_words_from
from indexer.servers.kafka.properties import read_properties
from indexer.signals.kinds import Kind, SideFile
from indexer.signals.side_files import read_rows
from indexer.sources.remote import shards_of_list
from tests.archives import read

COMMANDS = get_command(app)


def side_file(kind, path):
    return [row[:2] for row in read_rows(SideFile(kind, Shard(str(path), 0, "")))]


def table(path):
    captures, tally = read(path, path.read_bytes())
    return [(each.id, each.body.decode()) for each in captures] + tally.damage


def path_list(path):
    with path.open("rb") as file:
        return [shard.path for shard in shards_of_list(file, path.name, "s3://b")]


def config(path):
    with patch.dict(os.environ, WARCDEX_CONFIG=str(path)):
        return read_config(COMMANDS).flags


PAIRS = [("a-1", "Mill"), ("a-2", "Mühle")]
KINDS = {
    "spam": (partial(side_file, Kind.SPAM), "7 a\n9 ü\n", [("a", 7), ("ü", 9)]),
    "ranks": (partial(side_file, Kind.PAGE_RANK), "id,pr\nü,0.5\n", [("ü", 0.5)]),
    "anchors": (partial(side_file, Kind.ANCHORS), "a-1\tMill\na-2\tMühle\n", PAIRS),
    "csv": (table, "id,text\na-1,Mill\na-2,Mühle\n", PAIRS),
    "json": (table, '{"id": "a-1", "text": "Mill"}\n{"id": "a-2", "text": "Mühle"}\n', PAIRS),
    "topics": (read_topics, "a-1\tMill\na-2\tMühle\n", PAIRS),
    "stop words": (stop_words_from, "der\nfür\n", {"der", "für"}),
    "paths": (path_list, "a.warc\nü.warc\n", ["s3://b/a.warc", "s3://b/ü.warc"]),
    "kafka": (read_properties, "# Ours\nclient.id=Mühle\n", {"client.id": "Mühle"}),
    "toml": (config, '[export]\nto = "Mühle"\n', {"export": {"to": "Mühle"}}),
}
WAYS = {
    "plain": str.encode,
    "notepad": lambda text: text.replace("\n", "\r\n").strip().encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "no mark": lambda text: text.encode("utf-16-le"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "dos": lambda text: f"{text}\x1a".encode(),
    "joined": lambda text: b"".join(line.encode("utf-8-sig") for line in text.splitlines(True)),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "bzip2": lambda text: bz2.compress(text.encode()),
}


@pytest.fixture
def path(tmp_path):
    """Its ending says nothing of the content."""
    return tmp_path / "file.gz"


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_file_gives_the_same_however_it_is_saved(path, kind, way):
    reader, text, expected = KINDS[kind]
    path.write_bytes(WAYS[way](text))
    assert reader(path) == expected


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "paths"])
def test_another_encoding_is_refused_with_its_line(path, kind):
    reader, text, _ = KINDS[kind]
    path.write_bytes(text.encode("cp1252"))
    with pytest.raises(WarcdexError, match=rf"(?i)line {len(text.splitlines())}\b.* not UTF-8"):
        reader(path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_is_cut_off_is_refused(tmp_path, kind):
    reader, text, _ = KINDS[kind]
    (tmp_path / "file.csv").write_bytes(gzip.compress(text.encode())[:-9])
    with pytest.raises(WarcdexError, match="damaged or cut off"):
        reader(tmp_path / "file.csv")


@pytest.mark.parametrize("kind", KINDS)
def test_half_a_character_of_utf_16_is_refused(tmp_path, kind):
    reader, text, _ = KINDS[kind]
    (tmp_path / "file.csv").write_bytes(text.encode("utf-16")[:-1])
    with pytest.raises(WarcdexError, match="not UTF-8"):
        reader(tmp_path / "file.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_row_has_the_offset_of_its_first_byte(path, encoding):
    stored = "id,text\n1,Mühle\n2,大\n".encode(encoding)
    captures, _ = read(path, stored)
    rests = [stored[each.origin.offset :].decode(encoding) for each in captures]
    assert rests == ["1,Mühle\n2,大\n", "2,大\n"]
