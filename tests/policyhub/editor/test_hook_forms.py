"""The forms for a hook, and for a script."""

import pytest

from tests.support.pages import Form, text_of

HOOKS, SCRIPTS = "/sets/base/edit/hooks/", "/sets/base/edit/scripts/"
TWO_SCRIPTS = """\
hooks: {stop: [{script: a.sh}, {script: b.sh}]}
scripts: {a.sh: "#!/bin/sh\\n", b.sh: "#!/bin/bash\\n"}
"""


def test_a_hook_moves_to_the_end_of_its_new_event_with_its_comment(author, draft):
    draft.holds("hooks:\n  stop:\n    - run: [a]  # mine\n  afterFileEdit:\n    - run: [b]\n")
    Form(author, f"{HOOKS}1/", "Save hook").send(event="afterFileEdit")
    assert draft.body == "hooks:\n  afterFileEdit:\n    - run: [b]\n    - run: [a]  # mine\n"


def test_a_hook_that_keeps_its_event_keeps_its_place(author, draft):
    draft.holds("hooks: {stop: [{run: [a]}, {run: [b]}]}\n")
    Form(author, f"{HOOKS}1/", "Save hook").send(timeout="2.5", failClosed="on")
    first = {"run": ["a"], "timeout": 2.5, "failClosed": True}
    assert draft.data["hooks"] == {"stop": [first, {"run": ["b"]}]}


def test_a_prompt_hook_gets_the_type_that_cursor_needs(author, draft):
    Form(author, f"{HOOKS}?kind=prompt", "Save hook").send(event="stop", prompt="Is it done?")
    assert draft.data["hooks"] == {"stop": [{"type": "prompt", "prompt": "Is it done?"}]}


def test_a_programs_words_keep_their_spaces_backslashes_and_hashes(author, draft):
    line = r"'C:\Program Files\a.exe' C:\b #c"
    Form(author, HOOKS, "Save hook").send(event="stop", run=line)
    assert draft.data["hooks"]["stop"] == [{"run": [r"C:\Program Files\a.exe", r"C:\b", "#c"]}]
    assert Form(author, f"{HOOKS}1/", "Save hook").fields["run"] == [line]


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ({"run": "a 'b"}, "A quote is never closed"),
        ({"timeout": "0"}, "Enter a number above 0"),
        ({"event": ""}, "This field is required"),
    ],
)
def test_a_hook_with_a_field_that_cannot_be_read_is_not_saved(author, draft, typed, error):
    page = Form(author, HOOKS, "Save hook").send({"event": "stop", "run": "a"} | typed)
    assert error in text_of(page)
    assert draft.body == ""


def test_a_script_is_stored_with_unix_line_ends(author, draft):
    Form(author, SCRIPTS, "Save script").send(name="a.sh", body="#!/bin/sh\r\ntrue")
    assert draft.data["scripts"] == {"a.sh": "#!/bin/sh\ntrue\n"}


def test_a_renamed_script_takes_its_own_hooks_along(author, draft):
    draft.holds(TWO_SCRIPTS)
    Form(author, f"{SCRIPTS}1/", "Save script").send(name="c.sh")
    assert draft.data["scripts"] == {"c.sh": "#!/bin/sh\n", "b.sh": "#!/bin/bash\n"}
    assert draft.data["hooks"] == {"stop": [{"script": "c.sh"}, {"script": "b.sh"}]}


def test_a_script_cannot_take_the_name_of_another(author, draft):
    draft.holds(TWO_SCRIPTS)
    page = Form(author, f"{SCRIPTS}1/", "Save script").send(name="b.sh")
    assert "already has a script of this name" in text_of(page)
    assert draft.body == TWO_SCRIPTS
