"""The pages in Chromium."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.search.web.site import ARABIC, HEBREW, HOSTILE, LONG, MARKUP, RANKED, serving_all_pages

# What a browser makes of a page does not depend on the kind of search server.
pytestmark = pytest.mark.usefixtures("local_url")

PHONE = {"width": 360, "height": 740}
EVERY_KIND_OF_PAGE = (
    "/",
    "/?q=zebra&page=2",
    "/?q=awkward",
    "/?q=linux",
    f"/?q=awkward&host={LONG.hostname}",
    f"/?q={'w' * 900}",
    f"/?q=x&lang={'w' * 300}",
    "/missing",
    f"/captures?url={RANKED.url}",
    f"/nearest?url={'w' * 900}",
    f"/captures/{LONG.uuid}?q=awkward",
    *(f"/documents/{page.uuid}" for page in (RANKED, LONG, HOSTILE, ARABIC)),
)
# WCAG's contrast ratio of each element with text, against the nearest background.
LOWEST_CONTRAST = """() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(one => one / 255)
        .map(one => one <= 0.04045 ? one / 12.92 : ((one + 0.055) / 1.055) ** 2.4)
        .reduce((sum, one, place) => sum + one * [0.2126, 0.7152, 0.0722][place], 0.05);
    const behind = one => getComputedStyle(one).backgroundColor.startsWith("rgba")
        ? behind(one.parentElement) : getComputedStyle(one).backgroundColor;
    return Math.min(...[...document.querySelectorAll("body *")].filter(one => one.innerText)
        .map(one => light(getComputedStyle(one).color) / light(behind(one)))
        .map(ratio => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def site(es_url):
    with serving_all_pages(es_url) as site:
        yield site


def tab_to(tab, target):
    for _ in range(80):
        tab.keyboard.press("Tab")
        if target.and_(tab.locator(":focus")).count():
            return
    pytest.fail(f"The Tab key does not reach {target}.")


def test_search_filter_page_and_read_by_keyboard_without_scripts(open_tab):
    tab = open_tab(java_script_enabled=False)

    def follow(name):
        tab_to(tab, tab.get_by_role("link", name=name).first)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")

    tab.goto("/")
    expect(tab.get_by_label("Search the archive")).to_be_focused()
    tab.keyboard.type("zebra")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    follow("English 20")
    follow("Next")
    expect(tab).to_have_url("/?q=zebra&lang=en&page=2")
    follow("Remove filter Language: English")
    expect(tab.locator("h1")).to_have_text("23 matching pages")
    follow("Stored text")
    expect(tab.locator("article")).to_contain_text("zebra", ignore_case=True)


def test_the_skip_link_shows_and_passes_the_filters(open_tab):
    tab = open_tab()
    tab.goto("/?q=zebra")
    tab.keyboard.press("Tab")
    assert tab.get_by_role("link", name="Skip to results").bounding_box()["width"] > 50
    tab.keyboard.press("Enter")
    tab.keyboard.press("Tab")
    expect(tab.locator(".hit h2 a").first).to_be_focused()
    expect(tab.locator(":focus")).to_have_css("outline-style", "solid")


@pytest.mark.parametrize("width", [320, 360, 800])
def test_no_page_is_wider_than_the_screen(open_tab, width):
    tab = open_tab(viewport=PHONE | {"width": width})
    for path in EVERY_KIND_OF_PAGE:
        tab.goto(path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path
        cut_off = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
        assert not tab.eval_on_selector_all("h1, h2, .snippet, .text", cut_off), path


@pytest.mark.parametrize("query", ["linux", "awkward"])
def test_a_phone_shows_the_whole_name_of_each_filter(open_tab, query):
    tab = open_tab(viewport=PHONE)
    tab.goto(f"/?q={query}")
    expect(tab.locator(".hit h2").first).to_be_in_viewport()
    for fold in tab.locator(".filters summary").all():
        fold.click()
    names = tab.locator(".filter h2, .filter a:visible")
    assert names.count() == tab.locator(".filter h2, .filter a").count() > 4
    is_cut = """one => one.getBoundingClientRect().right > innerWidth
        || [one, ...one.children].some(part => part.scrollWidth > part.clientWidth)"""
    assert not names.evaluate_all(f"all => all.filter({is_cut}).map(one => one.innerText)")
    assert len(tab.locator("#by-lang").evaluate("one => [...one.getClientRects()]")) == 1


@pytest.mark.parametrize(("scheme", "paper"), [("light", "251, 250, 247"), ("dark", "21, 25, 27")])
def test_text_is_legible_in_light_and_dark(open_tab, scheme, paper):
    tab = open_tab(color_scheme=scheme)
    for path in EVERY_KIND_OF_PAGE:
        tab.goto(path)
        expect(tab.locator("body")).to_have_css("background-color", f"rgb({paper})")
        assert tab.evaluate(LOWEST_CONTRAST) >= 4.5, path


@pytest.mark.parametrize("page", [ARABIC, HEBREW], ids=["ar", "he"])
def test_right_to_left_hits_start_at_the_right(open_tab, page):
    tab = open_tab(viewport=PHONE)
    tab.goto(f"/?q=linux&lang={page.lang}")
    title = tab.locator(f".hit h2:lang({page.lang}) a").bounding_box()
    assert title["x"] + title["width"] == pytest.approx(PHONE["width"] - 16, abs=1)
    expect(tab.locator(f".snippet:lang({page.lang})")).to_have_css("direction", "rtl")
    expect(tab.locator(".address")).to_have_css("direction", "ltr")


def test_markup_is_shown_and_nothing_else_is_loaded(open_tab, site):
    tab, requests, complaints = open_tab(), [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    paths = ["/?q=awkward", f"/documents/{HOSTILE.uuid}", f"/?q=awkward+{quote(MARKUP)}"]
    for path in paths:
        tab.goto(path)
        expect(tab.get_by_role("heading", name=MARKUP)).to_be_visible()
        assert tab.title().endswith("warcdex")
    assert (requests, complaints) == ([site.url + path for path in paths], [])


def test_the_policy_stops_a_script_that_got_into_a_page(open_tab):
    tab = open_tab()
    tab.goto("/")
    tab.evaluate("""() => document.body.append(
        Object.assign(document.createElement("script"), {text: "document.title = 'ran'"}))""")
    assert tab.title() == "warcdex"


def test_the_live_page_is_not_told_where_its_visitor_came_from(open_tab):
    tab = open_tab()
    tab.route(RANKED.url, lambda route: route.fulfill(body="The live page"))
    tab.goto("/?q=outlasts")
    with tab.expect_request(RANKED.url) as visit:
        tab.get_by_role("link", name="Live page").click()
    assert not visit.value.headers.get("referer")
