"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.programs import need

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium():
    # The headless shell is the same engine without the browser's own windows, which cost more
    # than our pages do.
    names = ("chromium-headless-shell", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None) or need("chromium", "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*_QUIET, "--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


def _is_error(line):
    """htmx logs these two when more typing replaces a request. A failure logs another as well."""
    return line.type == "error" and not line.text.startswith(
        ("htmx:sendAbort", "htmx:afterRequest")
    )


@contextmanager
def signed_in(browser, url, username, password):
    """A page after sign-in. Any console error, a CSP violation included, fails the test."""
    context = browser.new_context(base_url=url, viewport={"width": 1360, "height": 900})
    context.set_default_timeout(60_000)
    page = context.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: _is_error(line) and errors.append(line.text))
    try:
        page.goto("/")
        page.fill("input[name=login]", username)
        page.fill("input[name=password]", password)
        with page.expect_navigation():
            page.press("input[name=password]", "Enter")
        yield page
    finally:
        context.close()
    assert errors == [], errors
