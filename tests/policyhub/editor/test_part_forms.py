"""The editor's forms, beside a colleague who edits the same draft."""

import pytest
import yaml

from policyhub.groups import membership
from policyhub.policies import drafts, rollback
from policyhub.policies.models import PolicySet
from tests.support.pages import Form, text_of
from tests.support.policies import publish, set_text

HEAD = "schema: 1\nname: base\nlayer: enterprise\ncontact: '#help'\n"
EDIT = "/sets/base/edit/"


def rules(*programs, message="No."):
    lines = (f"  - {{id: {it}, shell: {{program: {it}}}, message: {message}}}\n" for it in programs)
    return f"{HEAD}rules:\n{''.join(lines)}"


def draft():
    return yaml.safe_load(PolicySet.objects.get().draft)


@pytest.fixture
def client(console, actor):
    drafts.create(actor("author"), "base", rules("a", "b", "c"))
    return console("author")


@pytest.fixture
def colleague_saves(actor):
    def save(text):
        policy_set = PolicySet.objects.get()
        drafts.save(actor("author", "colleague"), policy_set, text, policy_set.revision)

    return save


def test_the_details_form_has_its_fields_and_saves_them(client):
    membership.ensure(["web"])
    form = Form(client, f"{EDIT}details/", "Save details")
    assert form.fields["contact"] == ["#help"] and "groups" in form.fields
    form.send(groups="web", mode="monitor")
    assert (draft()["groups"], draft()["mode"]) == (["web"], "monitor")


def test_a_rule_that_has_moved_is_still_the_one_that_is_saved(client, colleague_saves):
    form = Form(client, f"{EDIT}rules/2/", "Save rule")
    colleague_saves(rules("b", "c"))
    form.send(message="Mine.")
    assert [(it["id"], it["message"]) for it in draft()["rules"]] == [("b", "Mine."), ("c", "No.")]


def test_a_rule_that_was_removed_never_replaces_another(client, colleague_saves):
    form = Form(client, f"{EDIT}rules/2/", "Save rule")
    colleague_saves(rules("a", "c"))
    page = form.send(message="Mine.")
    assert "has been removed" in text_of(page) and len(draft()["rules"]) == 2
    Form(client, page, "Add mine").send()
    assert [it["id"] for it in draft()["rules"]] == ["a", "c", "b"]
    assert draft()["rules"][2] == {"id": "b", "shell": {"program": ["b"]}, "message": "Mine."}


def test_removing_a_rule_that_is_gone_removes_no_other(client, colleague_saves):
    form = Form(client, f"{EDIT}rules/2/", "Remove")
    colleague_saves(rules("a", "c"))
    form.send()
    assert [it["id"] for it in draft()["rules"]] == ["a", "c"]


def test_a_rule_that_both_changed_is_shown_before_it_is_replaced(client, colleague_saves):
    form = Form(client, f"{EDIT}rules/2/", "Save rule")
    colleague_saves(rules("b", "a", message="Theirs."))
    page = form.send(message="Mine.")
    assert "message: Theirs." in text_of(page)
    Form(client, page, "Save mine instead").send()
    assert [it["message"] for it in draft()["rules"]] == ["Mine.", "Theirs."]


def test_a_double_click_adds_one_hook(client):
    form = Form(client, f"{EDIT}hooks/", "Save hook")
    for _ in range(2):
        form.send(event="afterFileEdit", run="prettier --write")
    assert draft()["hooks"] == {"afterFileEdit": [{"run": ["prettier", "--write"]}]}


def test_a_hooks_agents_are_chosen_in_its_form(client):
    form = Form(client, f"{EDIT}hooks/", "Save hook")
    form.send(event="stop", run="notify", agents=["cursor", "codex"])
    assert draft()["hooks"]["stop"] == [{"run": ["notify"], "agents": ["cursor", "codex"]}]
    assert "agents: cursor, codex" in client.get(EDIT).text


def test_typed_work_outlives_a_colleagues_invalid_yaml(client, colleague_saves):
    form = Form(client, f"{EDIT}rules/1/", "Save rule")
    colleague_saves("rules: [")
    page = form.send(message="Typed with care.")
    assert "Typed with care." in text_of(page)
    colleague_saves(rules("a"))
    Form.on_error_page(client, page).send()
    assert draft()["rules"][0]["message"] == "Typed with care."


@pytest.mark.parametrize("made_again", [False, True])
def test_typed_yaml_outlives_the_draft_and_overwrites_no_successor(client, actor, made_again):
    form = Form(client, f"{EDIT}yaml/", "Save draft")
    drafts.delete(actor("admin"), PolicySet.objects.get())
    if made_again:
        drafts.create(actor("admin"), "base", rules("theirs"))
    assert "id: mine" in text_of(form.send(text=rules("mine")))
    assert not PolicySet.objects.filter(draft__contains="mine").exists()


def test_an_unticked_pack_keeps_its_options(client, colleague_saves):
    packs = [{"name": "git", "action": "ask"}, "secrets"]
    colleague_saves(f"{HEAD}packs: {packs}\n")
    Form(client, f"{EDIT}packs/", "Save packs").send({"git-on": None})
    assert draft()["packs"] == ["secrets"]
    Form(client, f"{EDIT}packs/", "Save packs").send({"git-on": "on"})
    assert draft()["packs"] == packs[::-1]


def test_an_area_keeps_the_commas_inside_braces(client):
    form = Form(client, f"{EDIT}supervision/", "Save supervision")
    form.send(signals="drift", areas="web: src/**/*.{ts,tsx}, docs/**")
    assert draft()["supervise"]["areas"] == {"web": ["src/**/*.{ts,tsx}", "docs/**"]}


def test_after_a_rollback_the_bad_rule_is_marked_until_it_is_gone(console, actor, colleague_saves):
    publish()
    publish(program="git")
    rollback.roll_back(actor("author"), PolicySet.objects.get())
    client = console("author")
    for path in ("/sets/base/", EDIT, "/sets/base/publish/"):
        assert "rolled back with #2: Rule base/no-git" in text_of(client.get(path)), path
    assert "rolled back deny" in text_of(client.get(EDIT))
    colleague_saves(set_text(program="git").replace("Not here.", "Reworded."))
    assert "rolled back with #2: Rule base/no-git" in text_of(client.get(EDIT))
    colleague_saves(set_text())
    assert "rolled back with" not in text_of(client.get(EDIT))
