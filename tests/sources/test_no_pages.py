"""Files for crawlers, and pages that only send the browser on."""

import pytest

from tests.archives import documents_in, html, record, response

RULES = b"# Rules\nUser-agent: *\nDisallow: /private\n"
SITEMAP = b'<?xml version="1.0"?>\n<?xml-stylesheet href="s.xsl"?><urlset xmlns="x"><url/></urlset>'
REFRESH = b'<meta http-equiv="Refresh" content="0; URL=\'/new\'">'


@pytest.fixture
def skipped(tmp_path):
    def run(path, body, content_type):
        content = record(response(body, content_type), url=f"http://example.org{path}")
        return dict(documents_in(tmp_path / "a.warc", content)[1].skipped)

    return run


@pytest.mark.parametrize(
    ("path", "body", "content_type", "reason"),
    [
        ("/robots.txt", RULES, "text/plain", "robots_txt"),
        ("/robots.txt", b"", "text/plain", "robots_txt"),
        ("/robots.txt", b"# Nothing yet", None, "robots_txt"),
        ("/old/ROBOTS.TXT?a=1", RULES, "text/html", "robots_txt"),
        ("/map", SITEMAP, "application/xml", "sitemap"),
        ("/sitemap.xml", b"<sitemapindex><loc>a</loc></sitemapindex>", "text/html", "sitemap"),
        ("/sitemap.txt", b"http://a.example/\nhttp://a.example/b\n", "text/plain", "sitemap"),
        ("/", b"<title>Old</title>" + REFRESH, "text/html", "meta_refresh"),
        ("/", REFRESH + b"<p>This page has moved.", "text/html", "meta_refresh"),
        ("/", REFRESH + b"<a href=/new>Tocca qui</a>", "text/html", "meta_refresh"),
    ],
)
def test_what_is_no_page_is_counted(skipped, path, body, content_type, reason):
    assert skipped(path, body, content_type) == {reason: 1}


@pytest.mark.parametrize(
    ("path", "body", "content_type"),
    [
        ("/robots.txt", html(1), "text/html"),
        ("/about/robots.txt", b"An essay on robots.", "text/plain"),
        ("/example.txt", RULES, "text/plain"),
        ("/search?q=/robots.txt", b"Nothing found.", "text/plain"),
        ("/sitemap.html", html(1), "text/html"),
        ("/links.txt", b"http://a.example/\n", "text/plain"),
        ("/", REFRESH + html(1, words=100), "text/html"),
        ("/", REFRESH + b"<p>Closed for the winter.", "text/html"),
        ("/new", REFRESH + b"<title>Webcam</title>", "text/html"),
        ("/", b"<title>Webcam</title><meta http-equiv=refresh content=5>", "text/html"),
        ("/", b"<title>Slides</title>" + REFRESH.replace(b"0;", b"60;"), "text/html"),
        ("/", b"<title>App</title><noscript>" + REFRESH + b"</noscript>", "text/html"),
    ],
)
def test_a_page_that_only_looks_like_one_of_them_stays(skipped, path, body, content_type):
    assert skipped(path, body, content_type) == {}
