import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    """The Chromium on the PATH, or the one that WARCDEX_TEST_CHROMIUM names."""
    program = os.environ.get("WARCDEX_TEST_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not on the PATH")
    # Playwright itself turns off updates and background requests. No name is looked up either.
    flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def open_tab(browser, site):
    yield lambda **options: browser.new_page(base_url=site.url, **options)
    for context in browser.contexts:
        context.close()
