"""A browser that checks every page that it lands on, and notes which routes it has reached.

With POLICYHUB_TEST_SCREENSHOTS set to a folder, it saves a picture of each page there.
"""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from django.core.handlers.base import BaseHandler
from django.urls import URLResolver, get_resolver, resolve

# What is wrong with any page, whatever it is about.
_FAULTS = """() => {
  const faults = [], all = selector => [...document.querySelectorAll(selector)];
  const prose = document.querySelector("main").cloneNode(true);
  prose.querySelectorAll("pre, code, textarea, .mono, #reference").forEach(it => it.remove());
  const ticks = prose.textContent.match(/.{0,40}`.{0,40}/);
  if (ticks) faults.push(`raw backticks: ${ticks[0]}`);
  for (const box of all("label > input:is([type=checkbox], [type=radio])")) {
    const range = document.createRange();
    range.setStartAfter(box);
    range.setEndAfter(box.parentNode.lastChild);
    const words = [...range.getClientRects()].find(it => it.width > 5);
    if (box.checkVisibility() && words.top > box.getBoundingClientRect().bottom - 3)
      faults.push(`${box.name} is above its label`);
  }
  if (all("select").some(it => !it.options.length)) faults.push("an empty menu");
  const nav = document.querySelector(".sidebar nav"), page = document.documentElement;
  if (nav && nav.scrollHeight > nav.clientHeight) faults.push("the navigation overflows");
  if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
  return faults;
}"""
_FORMS = """() => [...document.querySelectorAll("form[method=post] button:not([type=button])")].map(
  it => [it.getAttribute("formaction") || it.form.getAttribute("action") || location.href,
         Boolean(it.form.elements.ticket)])"""
_VALUES = """form => [...new FormData(form)].filter(
  ([name]) => form.querySelector(`[name="${name}"]`).type !== "hidden")"""


def page_routes(patterns=None, prefix=""):
    """The names of all routes but those of the two APIs."""
    for pattern in patterns or get_resolver().url_patterns:
        path = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from page_routes(pattern.url_patterns, path)
        elif pattern.name and not path.startswith(("api/", "device/")):
            yield pattern.name


class Traffic:
    """What the server has answered, by the route's name."""

    def __init__(self, monkeypatch):
        self.reached, self.saved, self.offered, self.without_ticket = set(), set(), set(), set()
        answer = BaseHandler.get_response

        def noted(handler, request):
            response = answer(handler, request)
            if request.resolver_match and response.status_code < 400:
                self.reached.add(request.resolver_match.url_name)
            if request.method == "POST" and response.status_code == 302:
                self.saved.add(request.resolver_match.url_name)
            return response

        monkeypatch.setattr(BaseHandler, "get_response", noted)


class Tour:
    def __init__(self, page, traffic):
        self.page, self.traffic = page, traffic
        self.main = page.locator("main")
        page.set_viewport_size({"width": 1280, "height": 680})

    def open(self, address):
        assert self.page.goto(address).ok, address
        return self._look()

    def follow(self, link):
        with self.page.expect_navigation():
            self.main.get_by_role("link", name=link, exact=True).first.click()
        return self._look()

    def press(self, button, within=None):
        """Press a button that leads to a page, and say yes if it asks."""
        found = (within or self.main).get_by_role("button", name=button, exact=True).first
        asks = found.evaluate("it => Boolean(it.dataset.confirm || it.form.dataset.confirm)")
        with self.page.expect_navigation():
            found.click()
            if asks:
                self.page.locator("#confirm button[value=yes]").click()
        return self._look()

    def download(self, button, role="button"):
        with self.page.expect_download() as download:
            self.main.get_by_role(role, name=button).click()
        return download.value.path().read_bytes()

    def fill(self, values=(), **more):
        """By the field's name. A list names the boxes to tick, and a dict is a file."""
        for name, value in (dict(values) | more).items():
            field = self.main.locator(f"[name='{name}']")
            if isinstance(value, list):
                for box in field.all():
                    box.set_checked(box.get_attribute("value") in value)
            elif isinstance(value, dict):
                field.set_input_files(value | {"mimeType": "text/plain"})
            elif isinstance(value, bool):
                field.set_checked(value)
            elif field.first.get_attribute("type") == "radio":
                self.main.locator(f"[name='{name}'][value='{value}']").check()
            elif field.evaluate("it => it.tagName") == "SELECT":
                field.select_option(value)
            else:
                field.fill(value)
        return self

    def values(self):
        """What the page's first form would send, without its hidden fields."""
        return self.main.locator("form:has(fieldset), form.card").first.evaluate(_VALUES)

    def save_and_reopen(self, button, address=None):
        """Save the form, open it again, and find in it all that it held."""
        typed, address = self.values(), address or self.page.url
        assert typed, address
        self.press(button)
        assert self.open(address).values() == typed, address
        return self

    def says(self, *phrases):
        text = " ".join(self.main.inner_text().split())
        assert [phrase for phrase in phrases if phrase not in text] == [], text
        return self

    def row(self, text):
        return self.main.get_by_role("row").filter(has_text=text)

    def _look(self):
        assert self.page.evaluate(_FAULTS) == [], self.page.url
        for address, has_ticket in self.page.evaluate(_FORMS):
            name = resolve(urlsplit(address).path).url_name
            self.traffic.offered.add(name)
            if not has_ticket:
                self.traffic.without_ticket.add(name)
        if folder := os.environ.get("POLICYHUB_TEST_SCREENSHOTS"):
            count = len(list(Path(folder).glob("*.png")))
            name = re.sub(r"\W+", "-", urlsplit(self.page.url).path).strip("-")
            self.page.screenshot(path=f"{folder}/{count:03}-{name}.png", full_page=True)
        return self
