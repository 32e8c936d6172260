"""An index of awkward pages, and the real web server in a thread."""

import http.client
import json
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser

from indexer.search.web.app import create_app
from indexer.search.web.server import Listener
from indexer.search.web.site import open_site
from tests.pages import client_for, load, page

MARKUP = (
    """</title></textarea>"'><script>document.title='ran'</script><img src=x onerror=alert(1)>"""
)


def on(host, name, body, lang="en", **fields):
    defaults = {"url": f"https://{host}/{name}", "hostname": host, "content_hash": name}
    return page(name, body, lang, **defaults | fields)


RANKED = on(
    "example.org",
    "ranked",
    "Old media\n\nTapes\n\n😀 A <b> tape outlasts a disk.\n\nKeep it cool.",
    title="Old media",
    headings=["Tapes"],
    full_body="Menu\n\nTapes\n\n😀 A <b> tape outlasts a disk.\n\nKeep it cool.",
    anchor_texts=["magnetic storage"],
    date="2020-02-03T04:05:06Z",
    warc_date="2020-02-03T04:05:06Z",
    trec_id="crawl-1",
    page_rank=-7.25,
    spam_rank=0,
)
HOSTILE = on(
    'x"><i>.example',
    "hostile",
    f"awkward {MARKUP} &amp; {{{{ 7*7 }}}}",
    title=MARKUP,
    url=f"https://example.org/{MARKUP}\u202egpj.exe",
    anchor_texts=[MARKUP],
    trec_id=MARKUP,
)
SCRIPTED = on(
    "example.org", "scripted", "awkward scheme", url=" JaVaScript:alert(1)//https://a.example"
)
LONG = on(
    "sub." * 40 + "example.org",
    "long" * 400,
    f"awkward {'W' * 150} {'Donaudampfschiff' * 200}",
    title="W" * 900,
)
STACKED = on("example.org", "stacked", "awkward marks", title="Ma" + "\u030d" * 60 + "rks \u202eab")
ARABIC = on(
    "ar.example.org",
    "arabic",
    "Linux نظام تشغيل حر (منذ 1991)، وتحفظ به المكتبات المخطوطات القديمة.",
    "ar",
    title="Linux في المكتبات العربية!",
)
HEBREW = on(
    "he.example.org",
    "hebrew",
    "מערכת ההפעלה Linux משמשת ספריות רבות (מאז 1991).",
    "he",
    title="מדריך Linux לספריות?",
)
JAPANESE = on(
    "ja.example.org",
    "japanese",
    "Linux で写真のバックアップを始めましょう。ハードディスクはある日突然故障します。",
    "ja",
    title="写真のバックアップ",
)
HUGE = on("example.org", "huge", "Endless lines of text.\n\n" * 9000, title="Huge")
PAGES = [
    *(RANKED, HOSTILE, SCRIPTED, LONG, STACKED, ARABIC, HEBREW, JAPANESE, HUGE),
    *(on("a.example", f"en{n}", f"A zebra, number {n}.", title=f"Zoo {n}") for n in range(20)),
    *(on("b.example", f"de{n}", f"Ein Zebra, Nummer {n}.", "de", title="Zoo") for n in range(3)),
    *(on("a.example", f"copy{n}", "A mirrored okapi.", content_hash="same") for n in range(3)),
]


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.text)

    def all(self, selector):
        return LexborHTMLParser(self.text).css(selector)

    def texts(self, selector):
        return [" ".join(one.text().split()) for one in self.all(selector)]

    def links(self, selector):
        return [one.attributes["href"] for one in self.all(selector)]


@dataclass
class Site:
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def get(self, path="/", method="GET", headers=None, **parameters):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            target = f"{path}?{urlencode(parameters)}" if parameters else path
            connection.request(method, target, headers=headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()


@contextmanager
def serving(es_url, index, archives=(), replay=None, solr=None, **options):
    with (
        Listener("127.0.0.1", 0) as listener,
        open_site(
            [] if solr else [es_url],
            index,
            solr=solr,
            archives=[*map(str, archives)],
            replay=replay,
        ) as site,
        listener.serving(create_app(site, **options)),
    ):
        yield Site(listener.port)


@contextmanager
def serving_all_pages(es_url):
    index = f"test-{uuid.uuid4().hex[:12]}"
    load(es_url, index, PAGES)
    with serving(es_url, index) as site:
        yield site
    client_for(es_url).indices.delete(index=index)
