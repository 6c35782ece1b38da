"""The form for a context entry."""

from tests.support.pages import Form


def test_an_entry_keeps_the_spaces_of_its_regex_and_not_those_of_its_text(author, draft):
    form = Form(author, "/sets/base/edit/context/", "Save context")
    form.send(at="prompt", text=" Use the pipeline. ", when=" deploy ")
    entry = {"at": "prompt", "text": "Use the pipeline.", "when": " deploy "}
    assert draft.data["context"] == [entry]
