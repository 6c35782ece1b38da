"""A page's form, opened and sent as a browser would, through Django's test client."""

import html
import re
from html.parser import HTMLParser


def text_of(response):
    """What a person reads on the page, on one line."""
    body = response.text.partition("<main")[2].partition(">")[2]
    words = html.unescape(re.sub(r"<[^>]*>", " ", body))
    return re.sub(r" ([.,:])", r"\1", " ".join(words.split()))


def markup_of(response):
    """The page's HTML, whichever way its template breaks lines."""
    return re.sub(r"(<td[^>]*>) | (</td>)", r"\1\2", " ".join(response.text.split()))


class Form:
    """The form that has this button, with the values that its page was opened on."""

    def __init__(self, client, page, button):
        self.page = client.get(page) if isinstance(page, str) else page
        assert self.page.status_code == 200, text_of(self.page) if self.page.text else self.page
        self._read(client, button)

    def _read(self, client, button):
        parser = _Forms()
        parser.feed(self.page.text)
        found = [form for form in parser.forms if button in form["buttons"]]
        assert found, f"No button {button!r} among {[[*form['buttons']] for form in parser.forms]}"
        pressed, self.fields = found[0]["buttons"][button], found[0]["fields"]
        if "name" in pressed:
            self.fields[pressed["name"]] = [pressed.get("value") or ""]
        here = self.page.wsgi_request.get_full_path()
        self.client, self.action = client, pressed.get("formaction") or found[0]["action"] or here

    @classmethod
    def on_error_page(cls, client, page):
        form = cls.__new__(cls)
        form.page = page
        form._read(client, "Send it again")
        return form

    def send(self, fields=(), **typed):
        """The page that it leads to. None unticks a box."""
        data = self.fields | dict(fields) | typed
        data = {name: value for name, value in data.items() if value is not None}
        return self.client.post(self.action, data, follow=True)


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._open, self._text, self._select = [], {}, "", ""

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "form":
            self.forms.append({"action": given.get("action"), "fields": {}, "buttons": {}})
        elif tag in ("button", "textarea", "option"):
            self._open, self._text = given, ""
        elif tag == "select":
            self._select = given["name"]
        elif tag == "input" and self.forms and "name" in given and given.get("type") != "file":
            is_box = given.get("type") in ("checkbox", "radio")
            if not is_box or "checked" in given:
                value = given.get("value") or ("on" if is_box else "")
                self.forms[-1]["fields"].setdefault(given["name"], []).append(value)

    def handle_data(self, data):
        self._text += data

    def handle_endtag(self, tag):
        if not self.forms:
            return
        fields = self.forms[-1]["fields"]
        if tag == "button":
            self.forms[-1]["buttons"][self._text.strip()] = self._open
        elif tag == "textarea":
            fields[self._open["name"]] = [self._text.removeprefix("\n")]
        elif tag == "option" and ("selected" in self._open or self._select not in fields):
            fields[self._select] = [self._open.get("value", self._text)]
