"""Builds the example crawl and its side files from pages.toml: `python build.py [FOLDER]`."""

import sys
import tomllib
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

HERE = Path(__file__).parent
CRAWL_START = datetime(2025, 3, 14, 9, tzinfo=UTC)

PAGE = """\
<!DOCTYPE html>
<html lang="{lang}" dir="{direction}">
<head>
<meta charset="{charset}">
<title>{title}</title>
<meta name="description" content="{description}">
<meta name="keywords" content="{keywords}">
<style>body {{ max-width: 40em; margin: auto }}</style>
</head>
<body>
<header><img src="https://www.example.org/logo.svg" alt=""> {name}
<nav><ul>{menu}</ul></nav></header>
<main><article>
<h1>{title}</h1>
{text}
</article></main>
<aside><ul>{links}</ul></aside>
<footer><p>{footer}</p></footer>
</body>
</html>
"""


@dataclass(frozen=True)
class Response:
    url: str
    status: str
    headers: dict[str, str]
    body: bytes


# What a crawler meets besides pages.
NO_PAGES = [
    Response(
        "http://example.org/",
        "301 Moved Permanently",
        {"Location": "https://www.example.org/"},
        b"",
    ),
    Response(
        "https://www.example.org/guides/floppy-disks",
        "404 Not Found",
        {"Content-Type": "text/html"},
        b"<!DOCTYPE html><title>Not found</title><p>There is no such page.</p>",
    ),
    Response(
        "https://www.example.org/logo.svg",
        "200 OK",
        {"Content-Type": "image/svg+xml"},
        b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-9 -9 18 18"><circle r="8"/></svg>',
    ),
]


def link_list(links: list[list[str]]) -> str:
    return "".join(f'<li><a href="{escape(url)}">{escape(text)}</a></li>' for text, url in links)


def block(text: str) -> str:
    tag = "h2" if text.startswith("## ") else "p"
    return f"<{tag}>{escape(text.removeprefix('## '), quote=False)}</{tag}>"


def render(site: dict[str, Any], page: dict[str, Any]) -> Response:
    charset = site.get("charset", "utf-8")
    html = PAGE.format(
        **{key: escape(site[key]) for key in ("lang", "name", "footer")},
        **{key: escape(page.get(key, "")) for key in ("title", "description", "keywords")},
        charset=charset,
        direction=site.get("direction", "ltr"),
        menu=link_list([[other["menu"], other["path"]] for other in site["page"]]),
        text="\n".join(map(block, page["text"].strip().split("\n\n"))),
        links=link_list(page.get("links", [])),
    )
    headers = {"Content-Type": f"text/html; charset={charset}"}
    return Response(site["url"] + page["path"], "200 OK", headers, html.encode(charset))


def trec_id(number: int) -> str:
    return f"example-{number:04}"


def write_record(
    writer: WARCWriter,
    kind: str,
    url: str,
    date: datetime,
    body: bytes,
    http_headers: StatusAndHeaders | None = None,
    warc_headers: dict[str, str] | None = None,
) -> None:
    # warcio would otherwise draw an id at random and read the clock.
    fixed = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<{uuid.uuid5(uuid.NAMESPACE_URL, f'{kind} {url}').urn}>",
        "WARC-Date": f"{date:%Y-%m-%dT%H:%M:%SZ}",
    }
    record = writer.create_warc_record(
        url,
        kind,
        BytesIO(body),
        len(body),
        warc_headers_dict=fixed | (warc_headers or {}),
        http_headers=http_headers,
    )
    writer.write_record(record)


def write_fetch(writer: WARCWriter, number: int, response: Response) -> None:
    url, date = response.url, CRAWL_START + timedelta(seconds=7 * number)
    host = urlsplit(url).netloc
    request = StatusAndHeaders(
        f"GET {url.partition(host)[2]} HTTP/1.1", [("Host", host)], is_http_request=True
    )
    headers = response.headers | {
        "Date": format_datetime(date, usegmt=True),
        "Content-Length": str(len(response.body)),
    }
    reply = StatusAndHeaders(response.status, list(headers.items()), protocol="HTTP/1.1")
    write_record(writer, "request", url, date, b"", request)
    write_record(
        writer, "response", url, date, response.body, reply, {"WARC-TREC-ID": trec_id(number)}
    )


def build(folder: Path) -> None:
    sites = tomllib.loads((HERE / "pages.toml").read_text(encoding="utf-8"))["site"]
    pages = [page for site in sites for page in site["page"]]
    responses = [render(site, page) for site in sites for page in site["page"]] + NO_PAGES

    with (folder / "crawl.warc.gz").open("wb") as archive:
        writer = WARCWriter(archive, warc_version="1.1")
        write_record(writer, "warcinfo", "", CRAWL_START, b"description: warcdex example crawl\r\n")
        for number, response in enumerate(responses):
            write_fetch(writer, number, response)

    by_id = {trec_id(number): page for number, page in enumerate(pages)}
    ids = {response.url: trec_id(number) for number, response in enumerate(responses)}
    side_files = {
        "spamranks.txt": [
            f"{page['spam_rank']} {key}" for key, page in by_id.items() if "spam_rank" in page
        ],
        "pageranks.txt": [
            f"{key} {page['page_rank']}" for key, page in by_id.items() if "page_rank" in page
        ],
        "anchortexts.txt": [
            f"{ids[url]} {text}" for page in pages for text, url in page.get("links", [])
        ],
    }
    for name, lines in side_files.items():
        (folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode())


if __name__ == "__main__":
    build(Path(sys.argv[1]) if len(sys.argv) > 1 else HERE)
