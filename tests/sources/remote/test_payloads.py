import base64
from dataclasses import replace

import pytest

from indexer.common.errors import InputError, RefusedError
from indexer.common.urls import public_url
from indexer.search.holdings.payloads import (
    OutsideRootsError,
    Places,
    RecordGoneError,
    read_payload,
)
from indexer.sources.remote import patience
from indexer.sources.remote import s3 as s3_requests
from tests import dumps, mapfiles
from tests.archives import documents_in, gzipped, html, page, record, zipped
from tests.sources.remote.reads import MB, noise
from tests.sources.remote.s3_server import PUBLIC, put

FILLING = [record(noise(MB, number), kind="metadata") for number in range(2)]
RECORDS = [page(0), *FILLING, page(1), *FILLING]
CRAWL = gzipped(RECORDS)


@pytest.fixture
def document_at(tmp_path):
    """The second page of a file, as an index would have it from this place."""

    def make(place, content=CRAWL, name="a.warc.gz"):
        document = documents_in(tmp_path / name, content)[0][1]
        file = document.origin.file.replace(str(tmp_path / name), public_url(place))
        return replace(document, origin=document.origin._replace(file=file))

    return make


def body_of(document, *moved, roots=None):
    return read_payload(None, document, Places(roots, moved)).body


def large_mapfile():
    large = mapfiles.pair(9, base64.b64encode(noise(MB)).decode(), "base64")
    pairs = [mapfiles.pair(number, html(number).decode()) for number in range(2)]
    return mapfiles.mapfile([pairs[0], large, pairs[1], pairs[0], large, large], "ZStandard")


def large_dump():
    rest = [dumps.page(n, text=noise(20_000, n).hex(), namespace=2) for n in range(10, 90)]
    first, second = dumps.page(1), dumps.page(2, text=html(1).decode())
    return dumps.multistream([first, *rest[:40], second, *rest[40:]], 2)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.warc.gz", lambda: CRAWL),
        ("a.warc", lambda: b"".join(RECORDS)),
        ("a.wacz", lambda: zipped({"archive/a.warc.gz": CRAWL})),
        ("data", large_mapfile),
        ("a.xml.bz2", large_dump),
    ],
)
def test_a_payload_costs_about_its_record(web, document_at, name, make):
    content = make()
    assert body_of(document_at(web.put(name, content), content, name)) == html(1)
    assert web.sent < 0.4 * MB < len(content) / 3


def test_a_server_without_ranges_serves_too(web, document_at):
    web.behave(ranges=False)
    assert body_of(document_at(web.put("a.warc.gz", CRAWL))) == html(1)


def test_s3_gives_about_the_record(s3, document_at, monkeypatch):
    url = put(s3, PUBLIC, "moved/b c/a.warc.gz", CRAWL)
    asked, ask = [], s3_requests.request
    monkeypatch.setattr(
        s3_requests, "request", lambda url, part: asked.append(part) or ask(url, part)
    )
    assert body_of(document_at(url)) == html(1)
    assert sum(map(len, asked)) < MB / 4
    assert body_of(document_at("/gone/b c/a.warc.gz"), f"s3://{PUBLIC}/moved") == html(1)


def test_archives_move_between_disks_and_servers(web, document_at, tmp_path):
    web.put("new/b #1/a.warc.gz", CRAWL)
    assert body_of(document_at("/gone/b #1/a.warc.gz"), f"{web.url}/new") == html(1)
    assert body_of(document_at(f"{web.url}/old/b%20%231/a.warc.gz"), f"{web.url}/new") == html(1)
    moved = f"{web.url}/old={web.url}/new/"
    assert body_of(document_at(f"{web.url}/old/b%20%231/a.warc.gz"), moved) == html(1)
    web.behave(requests=[])
    assert body_of(document_at(f"{web.url}/old/a.warc.gz"), str(tmp_path)) == html(1)
    assert web.requests == []


def test_the_typed_url_brings_back_the_account_and_the_query(web, document_at):
    web.behave(authorization=f"Basic {base64.b64encode(b'me:hunter2').decode()}")
    web.put("crawls/a.warc.gz", CRAWL)
    folder = f"{web.url.replace('//', '//me:hunter2@')}/crawls"
    document = document_at(f"{folder}/a.warc.gz?token=hunter3")
    with pytest.raises(InputError, match="401"):
        body_of(document)
    typed = f"{folder}?token=hunter3"
    web.behave(requests=[])
    assert body_of(document, typed, roots=(typed,)) == html(1)
    assert set(web.gets) == {"/crawls/a.warc.gz?token=hunter3"}
    for content in (gzipped([page(7)]), None):
        web.behave(files={"/crawls/a.warc.gz": content} if content else {})
        with pytest.raises(InputError) as refusal:
            body_of(document, typed)
        assert "hunter" not in str(refusal.value)


def test_a_query_that_names_the_file_must_be_typed_again(web, document_at):
    url = web.put("download?id=7", CRAWL)
    with pytest.raises(RecordGoneError, match="does not keep the query"):
        body_of(document_at(url))
    assert web.requests == []
    assert body_of(document_at(url), url, roots=(url,)) == html(1)


def test_no_request_leaves_the_roots(web, document_at):
    document, root = document_at(web.put("private/a.warc.gz", CRAWL)), f"{web.url}/public"
    with pytest.raises(OutsideRootsError):
        body_of(document, root, roots=(root,))
    assert all(path.startswith("/public/") for path in web.gets)


def test_a_refusal_of_one_guess_does_not_end_the_search(web, document_at):
    web.put("a.warc.gz", CRAWL)
    web.behave(forbidden=["/gone/a.warc.gz"])
    assert body_of(document_at("/gone/a.warc.gz"), web.url) == html(1)
    assert web.gets.count("/gone/a.warc.gz") == 1


def test_a_server_that_is_down_is_given_up_soon_and_once(web, document_at, monkeypatch):
    monkeypatch.setattr(patience, "HURRIED_SECONDS", 0.02)
    web.behave(faults=[503] * 100)
    with pytest.raises(RefusedError, match="503"):
        body_of(document_at("/gone/deep/a.warc.gz"), web.url)
    assert set(web.gets) == {"/gone/deep/a.warc.gz"}
