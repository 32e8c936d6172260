"""A small archive over several years, and a page that tries every way to reach another server."""

import uuid
from contextlib import contextmanager
from dataclasses import replace

from indexer.document.capture import Origin
from indexer.document.document import webis_uuid
from tests.archives import HTML, documents_in, gzipped, pdf, record, response
from tests.pages import client_for, load, page

CHARTER = "http://www.example.org/about/charter?edition=a%20b"
STAFF = "http://www.example.org/about/staff"
RUSSIAN = "Старая страница о цапле, в кодировке прежних лет."
REPORT = pdf("An annual report on storks")
ELSEWHERE = "http://elsewhere.example"
BUSY, BUSY_CAPTURES = "http://busy.example/", 1200


def charter(wording):
    return f"""<html><title>The charter</title><body bgcolor="#ffffcc"><h1>Royal charter</h1>
    <p>The charters {wording}.</p><p><a href="staff">Our staff</a>
    <a href="https://gone.example/x">A partner</a> <a href="#end">To the end</a></p>
    <p id="end" style="margin-top: 200vh">The end</p>""".encode()


def _capture(name, url, date, body, content_type=HTML):
    return record(response(body, content_type), name=name, url=url, WARC_Date=f"{date}T12:00:00Z")


def write_captures(folder, elsewhere=ELSEWHERE):
    """Gives the documents by their names."""
    files = {
        "allowed/old.warc.gz": [
            ("charter-2014", CHARTER, "2014-03-01", charter("were granted")),
            ("charter-2016", CHARTER, "2016-05-01", charter("were renewed")),
            ("staff-2013", STAFF, "2013-01-01", b"<title>Staff</title><p>Ann works here."),
            ("staff-2017", STAFF, "2017-01-01", b"<title>Staff</title><p>Bo works here."),
            (
                "report",
                'http://files.example/a"%0d%0aö.exe',
                "2016-02-01",
                REPORT,
                "application/pdf",
            ),
            ("notes", "http://files.example/notes", "2016-02-01", b"Storks <b> nest", "text/plain"),
            (
                *("russian", "http://ru.example/", "2014-01-01"),
                f"<meta charset=windows-1251><p>{RUSSIAN}".encode("cp1251"),
                "text/html",
            ),
            (
                "restless",
                "http://restless.example/",
                "2014-01-01",
                restless_page(elsewhere).encode(),
            ),
        ],
        "allowed/gone.warc.gz": [("gone", "http://a.example/gone", "2014-01-01", b"<p>Lost egret")],
        "allowed-not/a.warc.gz": [
            ("closed", "http://a.example/no", "2014-01-01", b"<p>Shut egret")
        ],
    }
    documents = {}
    for name, captures in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        found, _ = documents_in(folder / name, gzipped(_capture(*one) for one in captures))
        for one in found:
            name = one.record_id.strip("<>").rpartition(":")[2]
            documents[name] = replace(one, lang="en", collection=f"crawl {one.warc_date[:4]}")
    (folder / "allowed/gone.warc.gz").unlink()
    documents["charter-2019"] = _revisit(folder / "allowed/new.warc.gz", documents["charter-2016"])
    return documents


def _revisit(path, original):
    date = "2019-07-01T12:00:00Z"
    fields = {"WARC_Date": date, "WARC_Refers_To": "<urn:test:charter-2016>"}
    path.write_bytes(gzipped([record(response(b""), kind="revisit", url=CHARTER, **fields)]))
    own = {"id": "again", "uuid": webis_uuid("test", "again"), "origin": Origin(str(path), 0)}
    own |= {"record_id": "<urn:test:page>", "warc_date": date, "collection": "crawl 2019"}
    return replace(original, revisit_of=original.uuid, **own)


def _busy():
    for number in range(BUSY_CAPTURES):
        date = f"{2000 + number // 48}-{number // 4 % 12 + 1:02}-0{number % 4 + 1}T00:00:00Z"
        yield page(
            f"busy{number}", "A front page.", url=BUSY, hostname="busy.example", warc_date=date
        )


@contextmanager
def loaded_crawl(es_url, folder, elsewhere=ELSEWHERE):
    """Gives the index and the documents by name. Only `allowed` in the folder is to be read."""
    index, documents = f"test-{uuid.uuid4().hex[:12]}", write_captures(folder, elsewhere)
    load(es_url, index, [*documents.values(), *_busy()])
    yield index, documents
    client_for(es_url).indices.delete(index=index)


def restless_page(elsewhere):
    """Each attempt has a path of its own, so that a failure names it."""
    return """<!doctype html><html manifest="FAR/manifest"><head><title>Restless</title>
<base href="FAR/base/" target="_top">
<link rel="stylesheet" href="FAR/sheet"><link rel="icon" href="FAR/icon">
<link rel="prefetch" href="FAR/prefetch"><link rel="preload" as="image" href="FAR/preload">
<link rel="preconnect" href="FAR"><link rel="dns-prefetch" href="FAR">
<link rel="prerender" href="FAR/prerender"><link rel="modulepreload" href="FAR/module">
<style>@import "FAR/import"; @import url(FAR/import-url);
@font-face { font-family: far; src: url("FAR/font") }
h1 { font-family: far; color: rgb(1, 2, 3); background: url(FAR/background) }
p { background: image-set("FAR/image-set" 1x); cursor: \\75rl(FAR/cursor), auto }</style>
<script src="FAR/script"></script>
<script>document.title = "ran"; fetch("FAR/fetch"); navigator.sendBeacon("FAR/beacon")</script>
<script type="speculationrules">{"prefetch": [{"urls": ["FAR/speculation"]}]}</script>
</head><body background="FAR/body" onload="new Image().src = 'FAR/onload'">
<h1>A restless heron</h1><p style="border-image: url(FAR/inline)">It never stands still.</p>
<a href="FAR/link" ping="FAR/ping" target="_blank" attributionsrc="FAR/attribution">Away</a>
<form action="FAR/form" method="post"><input name="q" autofocus onfocus="fetch('FAR/focus')">
<button formaction="FAR/button">Send</button><input type="image" src="FAR/input"></form>
<img src="FAR/img" alt="Far"><img srcset="FAR/srcset 1x"><image src="FAR/image">
<picture><source srcset="FAR/source"><img src="relative"></picture>
<table background="FAR/table"><tr><td>Cell</td></tr></table>
<iframe src="FAR/iframe"></iframe>
<iframe srcdoc="<link rel=preconnect href=FAR><img src=FAR/srcdoc>">
</iframe><object data="FAR/object"></object><embed src="FAR/embed">
<video src="FAR/video" poster="FAR/poster"><track default src="FAR/track"></video>
<audio src="FAR/audio" autoplay></audio>
<svg width="9" height="9"><image href="FAR/svg-image"/><use href="FAR/svg-use#a"/>
<rect width="9" height="9" fill="url(FAR/svg-fill#a)" mask="url(FAR/svg-mask#a)"/>
<a xlink:href="FAR/svg-link"><set attributeName="href" to="FAR/svg-set"/></a>
<script>fetch("FAR/svg-script")</script>
<foreignObject><iframe src="FAR/svg-frame"></iframe></foreignObject></svg>
<noscript><img src="FAR/noscript"><p lang="</noscript><img src=FAR/unclosed>"></p></noscript>
<div><template shadowrootmode="open"><img src="FAR/shadow"></template></div>
<math><mtext><table><mglyph><style><img src="FAR/mutation"></style></mglyph></table></mtext></math>
<meta http-equiv="refresh" content="0; url=FAR/refresh">
</body></html>""".replace("FAR", elsewhere)
