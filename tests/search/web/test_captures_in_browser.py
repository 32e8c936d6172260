"""Captures in Chromium, beside a real pywb and a listener that stands for the rest of the web."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from indexer.search.web import capture_routes
from indexer.search.web.sandbox import responses
from tests.pywb import running_pywb
from tests.search.web.crawl import REPORT, loaded_crawl, restless_page
from tests.search.web.site import serving
from tests.waiting import eventually


class Elsewhere(ThreadingHTTPServer):
    """Counts connections too, as a browser may open one and send nothing."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.paths.add(self.path)
            self.send_response(204)
            self.end_headers()

        do_POST = do_GET

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url, self.connections, self.paths = f"http://127.0.0.1:{self.server_port}", 0, set()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        pass


@pytest.fixture(scope="module")
def listener():
    with Elsewhere() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def elsewhere(listener):
    listener.connections, listener.paths = 0, set()
    return listener


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("archives")


@pytest.fixture(scope="module")
def loaded(local_url, folder, listener):
    with loaded_crawl(local_url, folder, listener.url) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def site(local_url, folder, loaded):
    with serving(local_url, loaded[0], [folder / "allowed"]) as site:
        yield site


@pytest.fixture
def pywb(tmp_path, folder, loaded):
    with running_pywb(tmp_path, [folder / "allowed/old.warc.gz"]) as collection:
        yield collection


def test_from_a_search_to_a_capture_and_to_another_year_s(open_tab):
    tab = open_tab(java_script_enabled=False)
    frame = tab.frame_locator("iframe")
    tab.goto("/?q=charter")
    tab.get_by_role("link", name="2014: 1 match").click()
    tab.get_by_role("link", name="The charter").click()
    expect(tab.locator(".bar time")).to_have_text("2014-03-01 12:00:00 UTC")
    expect(frame.get_by_text("were granted")).to_be_visible()
    expect(frame.locator("body")).to_have_css("background-color", "rgb(255, 255, 204)")
    expect(frame.locator("h1 mark")).to_have_text("charter")

    tab.locator(".years").get_by_role("link", name="2019").click()
    expect(tab.locator(".bar time")).to_have_text("2019-07-01 12:00:00 UTC")
    expect(frame.get_by_text("were renewed")).to_be_visible()
    expect(tab.get_by_label("Search the archive")).to_have_value("charter")

    frame.get_by_role("link", name="To the end").click()
    expect(frame.locator("#end")).to_be_in_viewport()
    frame.get_by_role("link", name="Our staff").click()
    expect(tab.locator(".bar time")).to_have_text("2017-01-01 12:00:00 UTC")
    expect(frame.get_by_text("Bo works here")).to_be_visible()


def test_the_bar_of_many_captures_leaves_a_phone_room_for_the_page(open_tab):
    tab = open_tab(viewport={"width": 360, "height": 740})
    tab.goto("/?q=front")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.locator(".hit h2 a").click()
    expect(tab.get_by_role("link", name="All 1,200 captures")).to_be_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.locator("main").bounding_box()["y"] < 370


def test_a_file_is_saved_and_not_opened(open_tab, loaded):
    tab = open_tab()
    tab.goto(f"/captures/{loaded[1]['report'].uuid}")
    with tab.expect_download() as saved:
        tab.get_by_role("link", name="Download this file").click()
    assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == ("a-ö.pdf", REPORT)


@pytest.mark.parametrize("part", ["", "/page"], ids=["framed", "by itself"])
def test_a_restless_page_reaches_nothing_but_the_server(open_tab, site, loaded, elsewhere, part):
    tab, requests = open_tab(), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(f"/captures/{loaded[1]['restless'].uuid}{part}", wait_until="networkidle")
    page = tab.frames[-1]
    expect(page.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    assert page.title() != "ran"
    page.get_by_role("button", name="Send").click(force=True)
    page.get_by_role("link", name="Away").click()
    expect(tab.locator("h1")).to_have_text("This page is not in the index")
    tab.wait_for_load_state("networkidle")
    assert [url for url in requests if not url.startswith((f"{site.url}/", "data:"))] == []
    assert elsewhere.connections == 0


@pytest.fixture
def uncleaned(monkeypatch, loaded, elsewhere):
    """The address of the restless page, which the server now sends as it was crawled."""
    monkeypatch.setattr(capture_routes, "rewritten", lambda *_: restless_page(elsewhere.url))
    return f"/captures/{loaded[1]['restless'].uuid}/page"


def test_the_policy_alone_stops_its_scripts_and_loads(open_tab, elsewhere, uncleaned):
    tab = open_tab()
    tab.goto(uncleaned, wait_until="networkidle")
    assert (tab.title(), tab.evaluate("origin")) == ("Restless", "null")
    # Browsers differ on whether a policy covers these two.
    assert elsewhere.paths <= {"/prefetch", "/prerender"}


def test_without_the_guards_it_does_reach_out(open_tab, elsewhere, uncleaned, monkeypatch):
    monkeypatch.setattr(responses, "_PAGE_POLICY", "")
    open_tab().goto(uncleaned, wait_until="commit")
    tried = "script fetch sheet import font background img iframe object svg-image refresh"
    eventually(lambda: elsewhere.paths >= {f"/{one}" for one in tried.split()}, 30)
    assert elsewhere.connections


def test_the_replay_link_leads_to_that_very_capture(open_tab, local_url, loaded, pywb):
    with serving(local_url, loaded[0], replay=pywb + "/{timestamp}/{url}") as site:
        tab = open_tab()
        for start, wording in (
            ("/?q=charter&year=2014", "were granted"),
            (f"/captures/{loaded[1]['charter-2016'].uuid}", "were renewed"),
        ):
            tab.goto(site.url + start)
            tab.get_by_role("link", name="Full replay").click()
            expect(tab.frame_locator("#replay_iframe").get_by_text(wording)).to_be_visible(
                timeout=60_000
            )
            assert tab.url.startswith(pywb)
