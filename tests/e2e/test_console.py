"""Every kind of page in Chromium, filled by the demo and by a device whose texts are markup."""

import re
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect

from tests.support.browser import chromium, signed_in
from tests.support.processes import run
from tests.support.programs import CHECKOUT
from tests.support.quick_hub import QuickHub

MARKUP = "<i id=injected>x</i>"
ADDRESSES = "links => links.map(a => new URL(a.getAttribute('href'), location).href)"
FILL = f"""
from agentclient.policy import messages as m
from policyhub.exports import alerts
from policyhub.demo import simulation
from tests.support.policies import publish
from tests.support.speaker import Speaker, finding
text = {MARKUP!r}
publish(more=f"description: '{{text}}'\\npacks: [git]")
simulation.load(60)
hook = m.ForeignHook(agent="cursor", layer="user", event=text, program=text, digest="a" * 64)
problem = m.Problem(code="x", detail=text, failing=True)
device = Speaker(text, serial=text, groups=[text])
device.sync(problems=[problem], foreign_hooks=[hook], client_version=text)
device.send(finding(rule=text))
alerts.open_and_resolve()
"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub"), POLICYHUB_ALLOWED_HOSTS="testserver") as hub:
        run([sys.executable, "manage.py", "shell", "-c", FILL], env=hub.env, cwd=CHECKOUT)
        with chromium() as browser, signed_in(browser, hub.url, "admin", hub.password) as page:
            yield page


def shape(address):
    parts = urlsplit(address)
    names = sorted(pair.partition("=")[0] for pair in parts.query.split("&"))
    return re.sub(r"/\d+/", "/N/", parts.path), *names


def fetch(page, address):
    """Opens the address, unless it is a download. Returns the server's answer."""
    try:
        return page.goto(address) or page.request.get(address)  # None if only the "#" part is new
    except Error as error:
        assert "Download is starting" in error.message, error
    answer = page.request.get(address)
    assert "text/html" not in answer.headers["content-type"], address
    return answer


def test_every_link_leads_to_a_page_on_which_text_stays_text(page):
    waiting, seen, with_markup = (
        ["/devices/?q=injected", "/findings/events/?q=injected", "/"],
        set(),
        0,
    )
    while waiting:
        address = waiting.pop(0)
        answer = fetch(page, address)
        assert answer.ok, address
        if "text/html" not in answer.headers["content-type"]:
            continue
        assert page.locator("#injected").count() == 0, address
        with_markup += MARKUP in page.inner_text("body")
        for link in page.eval_on_selector_all("a[href]", ADDRESSES):
            # One of each kind of page, and of a list one for each single filter.
            if (
                shape(link) not in seen
                and len(shape(link)) < 3
                and link.startswith("http://127.0.0.1")
            ):
                seen.add(shape(link))
                waiting.append(link)
    assert len(seen) > 60 and with_markup > 8


def test_a_number_on_the_overview_leads_to_its_rows_and_they_export(page):
    page.goto("/")
    link = page.locator("main a[href='/devices/?state=proven']").first
    count = int(re.search(r"\d+", link.inner_text())[0])
    link.click()
    expect(page.locator("tbody tr")).to_have_count(count)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert len(download.value.path().read_text().splitlines()) == count + 1


def test_an_inventory_is_previewed_corrected_and_imported(page):
    text = "Developer laptops\n\nHost;Tag;Serial Number\nnot-enrolled-1;x;ZZ991\n"
    page.goto("/inventory/import/")
    page.set_input_files(
        "input[type=file]",
        {"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode("utf-16")},
    )
    page.locator("main form button.primary").click()
    expect(page.get_by_role("main")).to_contain_text("ZZ991")
    page.locator("main form button.primary").click()
    page.goto("/devices/?state=missing&q=ZZ991")
    expect(page.locator("tbody tr")).to_have_count(1)


@pytest.mark.parametrize(
    ("address", "name"), [("/evidence/", "evidence-"), ("/kits/", "policyhub-jamf")]
)
def test_a_download(page, address, name):
    page.goto(address)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename.startswith(name)


def test_the_second_half_of_a_double_click_does_nothing_on_the_next_page(page):
    page.goto("/accounts/")
    page.get_by_role("link", name="New token").hover()
    page.evaluate("addEventListener('click', event => window.dropped = event.defaultPrevented)")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.evaluate("window.dropped") is True
    page.get_by_role("link", name="New token").click()
    expect(page).to_have_url(re.compile("/tokens/new/"))
