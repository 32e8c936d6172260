"""Changes to stored documents, on each kind of server and of index."""

import pickle
from contextlib import ExitStack
from dataclasses import replace
from uuid import UUID

import pytest

from indexer import migrate_index, search_index
from indexer.common.errors import SinkError
from indexer.document.capture import Origin
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.connection import Server
from indexer.sinks.elasticsearch.bulk import BulkLimits
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from indexer.sinks.store import PAGE
from indexer.sinks.upkeep import Ending, Signals, Wanted
from tests.migrating import create_old
from tests.node import unused_index
from tests.pages import client_for, later_values, page, prepared_sink, write_all
from tests.solr import ask, collection_name, delete_collection, prepared_solr_sink
from tests.vectors import COMPASS, page_at, sink_expecting, use_compass

FILE = "/crawl/a.warc.gz"
DOT, UNDERSCORE = FieldStyle
ENTITIES = [{"text": "Ada Byron", "type": "PERSON"}]


class Place:
    def __init__(self, url, name, sink, by_address=False, style=DOT):
        self.url, self.name, self.sink = url, name, pickle.loads(pickle.dumps(sink))
        self.by_address, self.style = by_address, style
        self.is_solr = not isinstance(sink, ElasticsearchSink)

    def write(self, *documents):
        """Returns their stored UUIDs."""
        tally = write_all(self.sink, documents)
        assert len(tally.ids) == 16 * len(documents), tally
        return [self.sink.upkeep.stored_uuid(one.uuid, one.url) for one in documents]

    def stored(self, uuid):
        if self.is_solr:
            return ask(self.url, f"{self.name}/get", id=uuid)["doc"] | {"_version_": None}
        hidden = {"source_exclude_vectors": False} if self.url.startswith("https") else {}
        got = client_for(self.url).get(index=self.name, id=self.style.uuid(uuid), **hidden)
        return got["_source"] | {"version": self.by_address and got["_version"]}

    def titles(self, query, **options):
        self.sink.upkeep.refresh()
        server = {"solr" if self.is_solr else "es": self.url}
        return [hit.title for hit in search_index(query, index=self.name, **server, **options).hits]

    def originals(self, *wanted):
        upkeep = self.sink.upkeep
        upkeep.refresh()
        return [one and one.title for one in upkeep.originals(wanted)]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("opensearch", marks=pytest.mark.node),
        pytest.param("opensearch-old-by-address", marks=pytest.mark.node),
        pytest.param("elasticsearch-underscore", marks=pytest.mark.elasticsearch),
        pytest.param("elasticsearch-by-address", marks=pytest.mark.elasticsearch),
        pytest.param("solr", marks=pytest.mark.solr),
    ],
)
def place(request):
    """Vectors that are not announced get packed on OpenSearch, and hidden on Elasticsearch."""
    kind = request.param
    with ExitStack() as stack:
        if kind == "solr":
            url, name = request.getfixturevalue("solr"), collection_name()
            stack.callback(delete_collection, url, name)
            yield Place(url, name, prepared_solr_sink(url, name, COMPASS, index_shards=2))
            return
        if kind.startswith("elasticsearch"):
            url = stack.enter_context(request.getfixturevalue("elastic").trusted())
        else:
            url = request.getfixturevalue("local_url")
        name, by_address = stack.enter_context(unused_index(url)), "address" in kind
        style = UNDERSCORE if "old" in kind or "underscore" in kind else DOT
        if "old" in kind:
            create_old(url, name, style.value, id_scheme="url")
        make = sink_expecting if kind == "opensearch" else prepared_sink
        sink = make(url, name, style=style, id_from="url" if by_address else "record")
        yield Place(url, name, sink, by_address, style)


def on(day):
    return f"2020-01-{day:02}T00:00:00Z"


def wanted(record_id="", url="", date="", digest="", before=""):
    return Wanted(record_id, url, date, digest, before)


def interfering(upkeep, monkeypatch, step, interfere):
    """Something else writes just before the first such step."""
    owner = upkeep._store._writer if step == "write" else upkeep._store
    usual = getattr(owner, step)

    def first(argument):
        monkeypatch.setattr(owner, step, usual)
        interfere()
        return usual(argument)

    monkeypatch.setattr(owner, step, first)
    return upkeep


def test_only_documents_of_the_named_files_are_deleted(place):
    files = [FILE, "/p!q.wacz!archive/a.warc", "/crawl/b.warc.gz", f"{FILE}2"]
    uuids = place.write(*(page(f"delete-{n}", file=file) for n, file in enumerate(files)))
    unknown = [str(UUID(int=n)) for n in range(PAGE + 1)]
    upkeep = place.sink.upkeep
    assert sorted(upkeep.delete([*unknown, *uuids, *uuids], {FILE, "/p!q.wacz"})) == sorted(
        uuids[:2]
    )
    assert upkeep.absent([*uuids, *unknown]) == [*uuids[:2], *unknown]
    assert upkeep.delete(uuids, [FILE]) == []


def test_a_deleted_page_can_be_written_again_at_once_and_so_can_an_older_one(place):
    for day in (5, 5, 2):
        uuids = place.write(page("again", warc_date=on(day)))
        assert place.sink.upkeep.delete(uuids, [FILE]) == uuids


def test_a_page_that_another_file_brings_meanwhile_stays(place, monkeypatch):
    uuids = place.write(*(page(f"race-{n}") for n in range(8)))
    moved = [page(f"race-{n}", file="/crawl/b.warc.gz") for n in (2, 5, 6)]
    upkeep = interfering(place.sink.upkeep, monkeypatch, "remove", lambda: place.write(*moved))
    gone = [uuids[n] for n in (0, 1, 3, 4, 7)]
    assert sorted(upkeep.delete(uuids, [FILE])) == sorted(gone)
    assert upkeep.absent(uuids) == gone


def test_a_date_ends_the_earlier_capture_of_an_address(place):
    uuids = place.write(*(page(f"dated-{day}", warc_date=on(day)) for day in (1, 2, 3)))
    endings = [Ending(uuid, date) for uuid in uuids for date in ("2020-01-02T00:00:00.9Z", "?")]
    assert place.sink.upkeep.end(endings) == uuids[: place.by_address]
    assert place.sink.upkeep.absent(uuids) == uuids[: place.by_address]


def test_a_revision_ends_itself_and_earlier_ones(place):
    uuids = place.write(*(page(f"revised-{n}", revision_id=n) for n in (4, 5, 6, None)))
    ended = place.sink.upkeep.end(Ending(uuid, revision=5) for uuid in [*uuids, str(UUID(int=1))])
    assert sorted(ended) == sorted(uuids[:2])
    assert place.sink.upkeep.absent(uuids) == uuids[:2]


@pytest.mark.parametrize("lang", ["en", "pl"])
def test_new_signals_give_the_document_of_a_fresh_load(place, monkeypatch, lang):
    use_compass(monkeypatch)
    fields = later_values() | {"entities": ENTITIES, "extra": {"a": [], "b": {"c": None}}}
    fields["duplicate_group"] = lang
    plain = page_at(30, f"signals-{lang}", lang=lang, warc_date=on(1), **fields)
    steps = [(0, 0.1 + 0.2, ["zebra crossing", "2"]), (7, 1e-300, ["yak"]), (None, None, [])]
    (uuid,) = place.write(replace(plain, anchor_texts=["walrus"], spam_rank=99))
    for spam_rank, page_rank, texts in steps:
        signals = [Signals(uuid, Origin(FILE, 0), spam_rank, page_rank, texts)]
        assert place.sink.upkeep.set_signals(signals) == 1
        assert place.sink.upkeep.set_signals(signals) == 0
        changed = place.stored(uuid)
        assert (plain.title in place.titles("zebra")) == (spam_rank == 0)
        assert plain.title in place.titles('entity:"ada byron"')
        assert plain.title in place.titles("north", mode="semantic")
        place.write(replace(plain, spam_rank=spam_rank, page_rank=page_rank, anchor_texts=texts))
        assert changed == place.stored(uuid)
        place.sink.upkeep.refresh()
    assert not place.titles("walrus")


def test_signals_pass_over_absent_documents_and_those_from_elsewhere(place):
    uuids = place.write(*(page(f"many-{n}") for n in range(260)))
    signals = [Signals(uuid, Origin(FILE, n % 2), 1, None, []) for n, uuid in enumerate(uuids)]
    absent = Signals(str(UUID(int=1)), None, 1, 1.0, ["a"])
    assert place.sink.upkeep.set_signals([absent, *signals]) == 130
    assert [place.stored(uuid).get("spam_rank") for uuid in uuids[-2:]] == [1, None]
    assert place.sink.upkeep.absent([absent.uuid]) == [absent.uuid]


def test_anchor_texts_are_cut_as_a_load_cuts_them(place):
    texts = [f"{n:0999}" for n in range(510)]
    (uuid,) = place.write(page("cut"))
    counts = [place.sink.upkeep.set_signals([Signals(uuid, None, None, None, texts)]) for _ in "12"]
    changed = place.stored(uuid)
    place.write(page("cut", anchor_texts=texts))
    assert (counts, changed["truncated"], changed) == ([1, 0], True, place.stored(uuid))


def test_signals_keep_an_owners_field(place):
    (uuid,) = place.write(page("owned"))
    if place.is_solr:
        ask(place.url, f"{place.name}/schema", {"add-field": {"name": "shelf", "type": "string"}})
        ask(place.url, f"{place.name}/update", [{"uuid": uuid, "shelf": {"set": "7"}}])
    else:
        client_for(place.url).update(
            index=place.name, id=place.style.uuid(uuid), doc={"shelf": "7"}
        )
    before = place.stored(uuid)
    assert place.sink.upkeep.set_signals([Signals(uuid, None, 3, None, [])]) == 1
    assert place.stored(uuid) == before | {"spam_rank": 3, "shelf": "7"}


def test_signals_undo_neither_a_later_write_nor_a_deletion(place, monkeypatch):
    uuids = place.write(page("later", warc_date=on(1)), page("deleted"))

    def interfere():
        place.write(page("later", warc_date=on(2)))
        place.sink.upkeep.delete(uuids[1:], [FILE])

    step = "_update" if place.is_solr else "write"
    upkeep = interfering(place.sink.upkeep, monkeypatch, step, interfere)
    assert upkeep.set_signals(Signals(uuid, None, 3, None, []) for uuid in uuids) == 1
    assert place.stored(uuids[0]).items() >= {"warc_date": on(2), "spam_rank": 3}.items()
    assert upkeep.absent(uuids) == uuids[1:]


def test_an_original_comes_back_whole(place):
    fields = later_values() | {"entities": ENTITIES, "extra": {"a": [1]}, "record_id": "<urn:w>"}
    fields |= {"revisit_of": str(UUID(int=9)), "anchor_texts": ["a"], "page_rank": 0.1}
    written = page_at(30, "whole", lang="pl", warc_date=on(1), headings=["h"], **fields)
    written.origin = Origin(FILE, 5, 6)
    (uuid,) = place.write(written)
    place.sink.upkeep.refresh()
    first, second = place.sink.upkeep.originals([wanted("<urn:w>")] * 2)
    assert first.embedding == pytest.approx(written.embedding, abs=1e-6)
    assert first == second == replace(written, id="<urn:w>", uuid=uuid, embedding=first.embedding)
    assert first.anchor_texts is not second.anchor_texts


def test_originals_are_chosen_in_their_order_of_merit(place):
    def capture(name, url, day, digest, **fields):
        return page(name, title=name, url=url, warc_date=on(day), payload_digest=digest, **fields)

    a, b, c = (f"https://o.example/{end}" for end in ("a", "b, ${x} \\'\"", "ç"))
    revisit = {"revisit_of": str(UUID(int=9))}
    place.write(
        capture("a2", a, 2, "sha1:AA"),
        capture("b1", b, 1, "sha1:AA", record_id="<urn:b1>"),
        capture("c1", c, 1, ""),
        capture("r1", f"{a}/r", 1, "sha1:RR", **revisit),
        capture("s1", f"{a}/s", 1, "sha1:SS", **revisit),
        capture("t5", f"{a}/t", 5, "sha1:SS"),
    )
    cases = [
        (wanted("<urn:b1>", a, on(2), "sha1:AA"), "b1"),
        (wanted("<urn:none>", a, "", "sha1:AA"), "a2"),
        (wanted(url=c, date=on(1), digest="sha1:AA"), "b1"),
        (wanted(digest="sha1:RR"), "r1"),
        (wanted(digest="sha1:SS"), "t5"),
        (wanted(url=c, date="2020-01-01T01:00:00.5+01:00", digest="sha1:ZZ"), "c1"),
        (wanted(url=b, date=on(1), digest="sha256:ZZ"), "b1"),
        (wanted(url=b, date=on(1), digest="sha1:ZZ"), None),
        (wanted(url=b, date=on(2)), None),
        (wanted("\udc80", "x" * 40_000, "soon", "a\nb"), None),
        (wanted(), None),
    ]
    if not place.by_address:
        place.write(capture("a4", a, 4, "sha1:AA"), capture("a5", a, 5, "sha1:AA", **revisit))
        place.write(capture("a8", a, 8, "sha1:AA"))
        cases += [
            (wanted(url=a, digest="sha1:AA", before=on(6)), "a4"),
            (wanted(url=a, digest="sha1:AA", date=on(2), before=on(9)), "a2"),
            (wanted(url=a, digest="sha1:AA", date=on(8)), "a8"),
            (wanted(url=a, digest="sha1:AA", before=on(1)), "a2"),
        ]
    assert place.originals(*(one for one, _ in cases)) == [title for _, title in cases]


def test_many_originals_and_pages_of_a_wiki_are_found_in_parts(place, monkeypatch):
    for module in ("originals", "elasticsearch.store", "solr.store"):
        monkeypatch.setattr(f"indexer.sinks.{module}.PAGE", 5)
    files = ["/old.xml", "/old.xml", "/new.xml", "/new.zip!a.xml"]
    common = {"hostname": "wiki.example", "payload_digest": "sha1:MANY"}
    pages = [
        page(f"w{n}", title=f"w{n}", file=files[n % 4], revision_id=n, warc_date=on(n), **common)
        for n in range(1, 25)
    ]
    last = page("w-last", title="last", warc_date=on(30), **common | {"payload_digest": "sha1:ONE"})
    uuids = place.write(*pages, last, page("w-other", hostname="a.wiki.example", revision_id=1))
    unknown = [
        wanted(f"<{n}>", f"http://n/{n}", f"{1000 + n}-01-01T00:00:00Z", f"x:{n}")
        for n in range(1100)
    ]
    by_date = [wanted(url=one.url, date=one.warc_date) for one in pages]
    found = place.originals(
        wanted(digest="sha1:MANY"), wanted(digest="sha1:ONE"), *unknown, *by_date
    )
    assert found == ["w1", "last", *[None] * 1100, *(one.title for one in pages)]
    old = sorted((uuids[n - 1], n) for n in range(1, 25) if n % 4 < 2)
    assert sorted(place.sink.upkeep.wiki_pages("wiki.example", ["/new.xml", "/new.zip"])) == old


def test_an_old_index_is_read_followed_through_its_migration_and_not_made_anew(es_url, index_name):
    create_old(es_url, index_name, id_scheme="url")
    sink = ElasticsearchSink(Server.at([es_url]), index_name, BulkLimits(patience=5))
    sink.attach()
    place, upkeep = Place(es_url, index_name, sink, by_address=True), sink.upkeep
    uuids = place.write(*(page(n, title="old", warc_date=on(1)) for n in range(3)))
    assert place.originals(wanted("<r>", page(0).url, on(1), "sha1:AA")) == ["old"]
    assert upkeep.delete(uuids[:1], [FILE]) == uuids[:1]

    migrate_index(es=es_url, index=index_name)
    assert upkeep.set_signals([Signals(uuids[1], None, 1, None, [])]) == 1
    assert upkeep.end([Ending(uuids[1], on(2))]) == uuids[1:2]
    assert upkeep.absent(uuids) == uuids[:2]

    client = client_for(es_url)
    client.indices.delete(index=list(client.indices.get(index=index_name)))
    with pytest.raises(SinkError, match="was deleted during the run"):
        upkeep.delete(uuids, [FILE])
    assert not client.indices.get(index=f"{index_name}*")
