import bz2
import gzip
import random
from collections import Counter

import pytest

from indexer import RunOptions, WarcdexError, export_archives, read_documents
from indexer.common.errors import InputError
from indexer.document.tally import Tally
from indexer.sources import splitting
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.remote import Access
from indexer.sources.wiki import dump as framing
from indexer.sources.wiki.page_types import page_type_of
from tests.archives import exported, read
from tests.dumps import END, dump, head, multistream, page, revision

ENWIKI = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
MULTISTREAM = "enwiktionary-20150224-pages-articles-multistream.xml.bz2"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "dump"


def documents(path, content):
    path.write_bytes(content)
    return list(read_documents(path))


def ids(captures):
    return [int(capture.id.partition(":")[2]) for capture in captures]


def test_a_page_becomes_a_document(path):
    text = "'''Köln''' liegt am [[Rhein]].\n== Lage ==\nIm Westen.\n[[Kategorie:ort_am Rhein|K]]"
    (document,) = documents(path, dump(page(7, "C++ & Köln: was?", text)))
    assert {
        "warc_record_id": "dewiki:7",
        "warc_target_uri": "https://de.wikipedia.org/wiki/C%2B%2B_%26_K%C3%B6ln:_was%3F",
        "lang": "de",
        "title_lang.de": "C++ & Köln: was?",
        "body_lang.de": "Köln liegt am Rhein.\n\nLage\n\nIm Westen.",
        "headings_lang.de": ["Lage"],
        "categories": ["Ort am Rhein"],
        "page_type": "article",
        "revision_id": 1007,
        "date": "2020-01-02T03:04:05Z",
    }.items() <= document.items()


def test_a_page_keeps_its_uuid_when_it_is_edited_and_moved(path):
    (old,) = documents(path, dump(page(7, "Alt", "Vorher.")))
    _, new = documents(path, dump(page(3), page(7, "Neu", "Nachher.")))
    assert (new["uuid"], new["title_lang.de"]) == (old["uuid"], "Neu")


@pytest.mark.parametrize(
    "store",
    [
        gzip.compress,
        bz2.compress,
        lambda xml: b"\xef\xbb\xbf<?xml version='1.0'?>\r\n" + xml.replace(b"\n", b"\r\n"),
        lambda xml: bz2.compress(xml.decode().encode("utf-16")),
        lambda xml: f"\ufeff{xml.decode()}".encode("utf-16-be"),
    ],
)
def test_storage_does_not_matter(path, store):
    xml = dump(page(1, text="Größe\nund <page> 大"), page(2))
    captures, tally = read(path, store(xml))
    assert [each.body.decode() for each in captures] == ["Größe\nund <page> 大", "Ein Text."]
    assert not tally.damage


def test_a_page_starts_at_its_offset(path):
    xml = dump(*map(page, range(5)))
    captures, _ = read(path, xml)
    assert all(xml.startswith(b"<page>", each.origin.offset) for each in captures)
    assert len({each.origin for each in captures}) == 5


def test_of_a_history_the_newest_revision_counts(path):
    history = revision("Alt.", 1, 2001) + revision("Neu.", 3, 2010) + revision("Mitte.", 2, 2005)
    (document,) = documents(path, dump(page(1, revisions=history)))
    assert (document["body_lang.de"], document["revision_id"]) == ("Neu.", 3)


def test_an_old_dump_has_namespaces_and_redirects_only_in_titles_and_texts(path):
    pages = [
        ("Kategorie:Orte", "x"),
        ("Star Trek: Voyager", "x"),
        ("Coeln", "#redirect [[köln#a]]"),
    ]
    old = (page(1, *each).replace("<ns>0</ns>", "") for each in pages)
    captures, _ = read(path, dump(*old))
    found = [(each.wiki.page_type, each.wiki.redirect_target) for each in captures]
    assert found == [("category", ""), ("article", ""), ("redirect", "Köln")]


def test_a_private_wiki_has_its_own_addresses_and_its_language_is_detected(path):
    base = "http://wiki.example.org/w/index.php?title=Start"
    text = "Der Fluss fließt an einer alten Mühle vorbei, und die Kinder spielen am Ufer."
    (document,) = documents(path, dump(page(1, "Der Fluss", text), language="en", base=base))
    assert document["warc_target_uri"] == "http://wiki.example.org/w/index.php?title=Der_Fluss"
    assert document["lang"] == "de"


@pytest.mark.parametrize(
    ("title", "namespace", "redirects", "language", "expected"),
    [
        ("List of rivers", 0, False, "en", "list"),
        ("Listeria", 0, False, "de", "article"),
        ("Liste deutscher Flüsse", 0, False, "de", "list"),
        ("Lijst Pim Fortuyn", 0, False, "nl", "article"),
        ("日本の川一覧", 0, False, "ja", "list"),
        ("Список рек", 0, False, "", "list"),
        ("Category: the film", 0, False, "en", "article"),
        ("List of rivers", 0, True, "en", "redirect"),
        ("Vorlage:X", 10, True, "de", "redirect"),
        ("Wikipedia:List of policies", 4, False, "en", "project"),
        ("Файл:X", 6, False, "bg", "file"),
        ("Entwurf:X", 118, False, "de", "draft"),
        ("Talk:List of rivers", 1, False, "en", "other"),
    ],
)
def test_page_types(title, namespace, redirects, language, expected):
    assert page_type_of(title, namespace, redirects, language) == expected


def test_page_types_are_selected_and_a_title_suffices(path, tmp_path):
    redirect = page(2, "Coeln", "#WEITERLEITUNG [[Köln]]", redirect="Köln")
    path.write_bytes(dump(page(1, "Köln", ""), redirect, page(3, "Vorlage:X", namespace=10)))

    def export(**options):
        summary = export_archives(path, tmp_path / "out", options=RunOptions(workers=1, **options))
        return summary.skipped, exported(tmp_path / "out")

    skipped, (article,) = export()
    assert (skipped, article["title_lang.de"]) == ({"page_type": 2}, "Köln")
    _, (found, _) = export(page_types="Redirects, template", redo=True)
    assert (found["redirect_target"], found["body_length"]) == ("Köln", 0)
    with pytest.raises(WarcdexError, match="takes all, or some of article, list"):
        export(page_types="talk")


@pytest.mark.parametrize(
    "spoilt",
    [
        page(2).replace("Ein", "A & <b>"),
        page(2).replace("</page>", ""),
        page(2).replace("<page>", ""),
        page(2).replace("</revision>", ""),
        page(2).replace("<ns>0", "<ns>x"),
    ],
)
def test_a_flaw_costs_its_page_alone(path, spoilt):
    captures, tally = read(path, dump(page(1), spoilt, page(3)))
    assert (ids(captures), tally.skipped, len(tally.damage)) == ([1, 3], {"damaged": 1}, 1)


def test_a_page_past_the_limit_is_skipped(path, monkeypatch):
    monkeypatch.setattr(framing, "MAX_RECORD_BYTES", 100_000)
    captures, tally = read(path, dump(page(1), page(2, text="x" * 900_000), page(3)))
    assert (ids(captures), tally.skipped) == ([1, 3], {"too_large": 1})


def test_a_dump_that_is_cut_off_anywhere_says_so_and_keeps_its_whole_pages(path):
    xml = dump(*map(page, range(4)))
    for end in range(len(head()) + 8, len(xml) - 1, 7):
        captures, tally = read(path, xml[:end])
        assert ids(captures) == list(range(xml[:end].count(b"</page>")))
        assert tally.damage


def test_a_damaged_head_is_an_error(path):
    with pytest.raises(InputError, match="head is damaged"):
        read(path, dump(page(1)).replace(b"</siteinfo>", b""))


def test_a_dump_without_pages_is_sound(path):
    captures, tally = read(path, (head() + END).encode())
    assert not (captures or tally.damage)


def noisy_pages(rng, count):
    return [page(n, text=rng.randbytes(rng.randrange(1500)).hex()) for n in range(count)]


def test_a_corrupt_stream_costs_its_own_pages(path):
    stored = bytearray(multistream(noisy_pages(random.Random(1), 50), 10))
    stored[len(stored) // 2] ^= 0xFF
    captures, tally = read(path, bytes(stored))
    assert ids(captures) == [*range(20), *range(30, 50)]
    assert "bzip2 data is damaged" in tally.damage[0].reason


def test_damage_at_the_end_of_a_shard_does_not_claim_the_rest_of_the_file(path, monkeypatch):
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 2000)
    stored = bytearray(multistream(noisy_pages(random.Random(1), 50), 10))
    last_of_shard = stored.index(b"BZh1", len(stored) // 2) - 100
    stored[last_of_shard] ^= 0xFF
    path.write_bytes(stored)
    (whole,), tally, found = find_shards([str(path)]).shards, Tally(), []
    for shard in splitting.split(whole):
        with open_archive(shard, Access()) as archive:
            found += archive.records(tally, None)
    assert len(found) == 40
    assert "to the end of the file or of its shard" in tally.damage[0].reason


def origins_by_shard(path):
    (whole,), tally, found = find_shards([str(path)]).shards, Tally(), []
    for shard in splitting.split(whole):
        with open_archive(shard, Access()) as archive:
            found.append([(each.page_id, each.origin) for each in archive.records(tally, None)])
    assert not tally.damage
    return found


@pytest.mark.parametrize("seed", range(8))
def test_each_page_is_in_exactly_one_shard(path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", rng.randrange(500, 20_000))
    pages = noisy_pages(rng, 80)
    captures, _ = read(path, multistream(pages, rng.randrange(1, 30)) if seed % 2 else dump(*pages))
    shards = origins_by_shard(path)
    assert sum(map(bool, shards)) > 1
    assert [each for shard in shards for each in shard] == [(c.id, c.origin) for c in captures]
    assert ids(captures) == list(range(80))


def test_a_real_multistream_dump_is_split_where_its_index_says(shared_data, monkeypatch):
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 100_000)
    path = shared_data / "wikipedia" / MULTISTREAM
    index = bz2.decompress(path.with_name(MULTISTREAM.replace(".xml", "-index.txt")).read_bytes())
    shards = origins_by_shard(path)
    found = [f"{at.offset}:{name.partition(':')[2]}" for shard in shards for name, at in shard]
    listed = [":".join(line.split(":")[:2]) for line in index.decode().splitlines()]
    assert len(shards) > 2
    assert found == listed[: len(found)]
    assert len(found) == bz2.decompress(path.read_bytes()).count(b"<page>")


def test_the_real_excerpt_gives_all_its_pages(shared_data, tmp_path):
    options = RunOptions(workers=1, page_types="all")
    summary = export_archives(shared_data / "wikipedia" / ENWIKI, tmp_path, options=options)
    types = Counter(document["page_type"] for document in exported(tmp_path))
    assert (summary.indexed, types["redirect"], summary.damaged) == (206, 100, 0)


def test_a_folder_of_dumps_passes_over_indexes_and_status_files(shared_data):
    shards, passed_over = find_shards([str(shared_data / "wikipedia")])
    assert (len(shards), len(passed_over)) == (5, 3)


def test_an_unfinished_download_is_passed_over(tmp_path):
    (tmp_path / ".dewiki-1-pages-articles.xml.part").write_bytes(dump(page(1))[:-40])
    assert not find_shards([str(tmp_path)]).shards
