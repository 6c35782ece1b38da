"""The YAML tab."""

from tests.support.pages import Form, text_of

PAGE = "/sets/base/edit/yaml/"


def test_text_is_saved_with_unix_line_ends_even_if_it_is_invalid(author, draft):
    page = Form(author, PAGE, "Save draft").send(text="name: base\r\nrules: [\r\n")
    assert draft.row.draft == "name: base\nrules: [\n"
    assert "not valid YAML" in text_of(page)


def test_a_colleagues_change_is_shown_before_it_is_replaced(author, draft):
    form = Form(author, PAGE, "Save draft")
    draft.holds("contact: theirs\n")
    page = form.send(text=draft.HEAD + "contact: mine\n")
    assert {"-contact: theirs", "+contact: mine"} <= set(page.context["conflict"])
    assert draft.data["contact"] == "theirs"
    Form(author, page, "Replace their version").send()
    assert draft.data["contact"] == "mine"


def test_the_same_text_as_a_colleagues_is_no_conflict(author, draft):
    form = Form(author, PAGE, "Save draft")
    draft.holds("contact: both\n")
    assert "The draft is saved" in form.send(text=draft.row.draft).text


def test_typing_lints_the_text_warns_of_a_colleague_and_saves_nothing(author, draft):
    typed = {"text": draft.HEAD + "mode: moniter\n", "revision": draft.row.revision}
    panel = author.post(PAGE, typed, headers={"HX-Request": "true"}).text
    assert "Did you mean monitor?" in panel and "after you opened it" not in panel
    assert draft.body == ""
    draft.holds("contact: theirs\n")
    assert "after you opened it" in author.post(PAGE, typed, headers={"HX-Request": "true"}).text
