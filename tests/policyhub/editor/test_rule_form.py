"""The form for a rule."""

import pytest

from policyhub.authoring.kinds import KINDS
from tests.support.pages import Form, text_of

RULES = "/sets/base/edit/rules/"
COMMENTED = """\
rules:
  # Asked for by the auditors.
  - id: push
    shell: {program: git, args: [[push, 'fetch']]}  # both
    message: Stop.
"""


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_offers_its_own_fields_and_only_some_can_rewrite(author, draft, kind):
    fields = author.get(RULES, {"kind": kind}).context["form"].fields
    for name in KINDS[kind].fields:
        assert {f"{kind}-{name}", f"unless-0-{name}"} <= fields.keys()
    assert ("rewrite-add_flags" in fields) == (kind == "shell")
    assert ("rewrite" in dict(fields["action"].widget.choices)) == (kind == "shell")


def test_a_new_rule_holds_what_was_typed_and_nothing_else(author, draft):
    typed = {"shell-program": "git", "shell-args": "push | fetch\r\n\r\n main ", "id": "no-push"}
    Form(author, RULES, "Save rule").send(typed, action="ask")
    matcher = {"program": ["git"], "args": [["push", "fetch"], "main"]}
    assert draft.data["rules"] == [{"id": "no-push", "shell": matcher, "action": "ask"}]


def test_changing_one_field_leaves_every_other_character(author, draft):
    draft.holds(COMMENTED)
    Form(author, f"{RULES}1/", "Save rule").send(message="Ask first.")
    assert draft.body == COMMENTED.replace("Stop.", "Ask first.")


def test_an_emptied_exception_goes_and_does_not_excuse_everything(author, draft):
    draft.holds("rules: [{id: a, tool: {}, unless: [{names: [x]}, {names: [y]}]}]\n")
    Form(author, f"{RULES}1/", "Save rule").send({"unless-0-names": "", "unless-1-names": "z"})
    assert draft.data["rules"][0]["unless"] == [{"names": ["z"]}]
    Form(author, f"{RULES}1/", "Save rule").send({"unless-0-names": ""})
    assert draft.data["rules"] == [{"id": "a", "tool": {}}]


def test_a_value_that_the_form_does_not_offer_is_not_replaced(author, draft):
    draft.holds("rules: [{id: a, tool: {names: x}, action: asc}]\n")
    Form(author, f"{RULES}1/", "Save rule").send(message="No.")
    assert draft.data["rules"][0]["action"] == "asc"


def test_examples_are_commands_pairs_or_maps_and_come_back_as_typed(author, draft):
    lines = "cat a.pem\nread: a.pem\n{write: a.pem, content: x}"
    Form(author, f"{RULES}?kind=file", "Save rule").send({"examples-match": lines}, id="a")
    examples = ["cat a.pem", {"read": "a.pem"}, {"write": "a.pem", "content": "x"}]
    assert draft.data["rules"][0]["examples"] == {"match": examples}
    assert Form(author, f"{RULES}1/", "Save rule").fields["examples-match"] == [lines]


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ({"id": ""}, "This field is required"),
        ({"id": "a", "examples-pass": "{read: "}, "not valid YAML"),
        ({"id": "a", "message": "a\0b"}, "cannot hold a NUL"),
    ],
)
def test_a_field_that_cannot_be_read_saves_nothing(author, draft, typed, error):
    assert error in text_of(Form(author, RULES, "Save rule").send(typed))
    assert draft.body == ""


def test_typing_lints_and_grades_the_rule_and_saves_nothing(author, draft):
    fields = Form(author, RULES, "Save rule").fields | {"id": "a", "shell-program": "a|b"}
    panel = author.post(RULES, fields, headers={"HX-Request": "true"})
    assert "is matched as one name" in panel.text
    assert {grade.rule for grade in panel.context["rule_grades"]} == {"base/a"}
    assert draft.body == ""


def test_removing_takes_that_rule_alone(author, draft):
    draft.holds("rules:\n  - {id: a, tool: {}}\n  - {id: b, tool: {}}  # stays\n")
    Form(author, f"{RULES}1/", "Remove").send()
    assert draft.body == "rules:\n  - {id: b, tool: {}}  # stays\n"


def test_a_change_that_would_break_an_alias_is_sent_to_the_yaml_tab(author, draft):
    body = "rules:\n  - {id: a, tool: &same {names: x}}\n  - {id: b, tool: *same}\n"
    draft.holds(body)
    assert "Make it in the YAML tab" in text_of(Form(author, f"{RULES}1/", "Remove").send())
    assert draft.body == body


@pytest.mark.parametrize("path", [f"{RULES}1/", f"{RULES}0/", "/sets/base/edit/nothing/"])
def test_a_part_that_is_not_there_is_not_found(author, draft, path):
    assert author.get(path).status_code == 404
