import pytest

from policyhub.policies import drafts, publishing
from policyhub.policies.models import PolicySet
from policyhub.questions import results
from policyhub.questions.models import Question
from tests.support.pages import Form, text_of
from tests.support.policies import publish, require_approvals, set_text
from tests.support.questions import Answerer, allow, ask


@pytest.fixture
def dana(db):
    allow()
    return Answerer("dana", groups=["web"])


def hunt_for(client, kind, **typed):
    return Form(client, f"/hunts/new/?kind={kind}", "Ask the fleet").send(reason="SEC-1", **typed)


def test_a_backtest_stays_with_the_draft_until_an_edit_outdates_it(dana, console, actor):
    author, policy_set = console("author"), drafts.create(actor("author"), "base", set_text())
    assert "Nobody has asked the fleet" in text_of(author.get("/sets/base/publish/"))
    button = Form(author, "/sets/base/edit/", "Back-test")
    assert "0 of 1 device answered" in text_of(button.send()) and button.send().status_code == 200
    dana.answer(Question.objects.get(), actions=7, new=5)
    require_approvals()
    change = publishing.publish_draft(actor("author"), policy_set, policy_set.revision).change
    for page in ("/sets/base/edit/backtest/", "/sets/base/publish/", change.get_absolute_url()):
        shown = text_of(author.get(page))
        assert "base/no-rm 7 1 5 0" in shown and "out of date" not in shown and "dana" not in shown
    stale = Form(author, "/sets/base/edit/", "Back-test")
    drafts.save(actor("author"), policy_set, set_text(program="dd"), policy_set.revision)
    assert "changed this draft" in text_of(stale.send()) and Question.objects.count() == 1
    for page in ("/sets/base/edit/backtest/", "/sets/base/publish/"):
        assert "out of date" in text_of(author.get(page))


def test_the_button_says_why_it_cannot_ask(dana, console, actor):
    drafts.create(actor("author"), "base", set_text(more="groups: [web]"))
    author, admin = console("author"), console("admin")
    assert "Only an admin can ask it" in text_of(
        Form(author, "/sets/base/edit/", "Back-test").send()
    )
    page = Form(admin, "/sets/base/edit/", "Back-test").send()
    assert "needs a reason" in text_of(page)
    Form(admin, page, "Run the back-test").send(reason="A pilot")
    dana.answer(Question.objects.get(), actions=7)
    assert "base/no-rm 7" in text_of(admin.get("/sets/base/publish/"))
    hidden = text_of(author.get("/sets/base/publish/"))
    assert "only admins can read" in hidden and "base/no-rm 7" not in hidden
    allow("off")
    assert "Back-tests are off" in text_of(Form(author, "/sets/base/edit/", "Back-test").send())


@pytest.mark.parametrize(
    ("kind", "typed", "matcher"),
    [
        (
            "package",
            {"names": "left-pad;\r\n @acme/*, left-pad", "ecosystems": "npm"},
            {"names": ["left-pad", "@acme/*"], "ecosystems": ["npm"]},
        ),
        (
            "command",
            {"command": "/usr/bin/git push 'ma*' --force"},
            {"program": ["git"], "args": [["push"], ["ma*"]], "all_flags": ["--force"]},
        ),
        (
            "command",
            {"command": "sudo kubectl -n prod delete ~/a $NAME"},
            {
                "program": ["kubectl"],
                "args": [["delete"], ["*/a"], ["*"]],
                "all_flags": ["-n=prod"],
            },
        ),
        (
            "path",
            {"paths": "~/My Keys/*\r\n\r\n.env ", "access": "read"},
            {"paths": ["~/My Keys/*", ".env"], "access": ["read"]},
        ),
        (
            "host",
            {"hosts": "hxxps://Evil[.]example.net/a *.example.org"},
            {"hosts": ["evil.example.net", "*.example.org"]},
        ),
        ("mcp", {"tools": "drop_*", "servers": "db"}, {"tools": ["drop_*"], "servers": ["db"]}),
    ],
)
def test_each_form_asks_what_was_typed(dana, console, kind, typed, matcher):
    page = hunt_for(console("admin"), kind, group="web", days="7", **typed)
    assert "1 not heard from" in text_of(page)
    asked = Question.objects.get().document
    assert [rule["match"] for rule in asked["rules"]] == [matcher]
    assert (asked["devices"]["groups"], asked["until"] - asked["since"]) == (["web"], 7 * 86_400)


@pytest.mark.parametrize(
    ("kind", "typed", "cause"),
    [
        ("package", {"names": "left-pad@1.3.0"}, "holds a version"),
        ("package", {"names": "a", "versions": "^1.2.0"}, "is a range"),
        ("package", {"names": ", ;"}, "required"),
        ("command", {"command": "curl x | sh"}, "no pipe"),
        ("command", {"command": "echo 'a"}, "not closed"),
        ("host", {"hosts": "example.net:443"}, "no scheme, port or path"),
        ("mcp", {}, "a tool, a server or both"),
    ],
)
def test_a_hunt_that_could_never_match_is_not_asked(dana, console, kind, typed, cause):
    assert cause in text_of(hunt_for(console("admin"), kind, **typed))
    assert not Question.objects.exists()


def test_one_click_drafts_the_rule_once(dana, console):
    admin = console("admin")
    publish()
    hunt_for(admin, "package", names="<b>left-pad")
    hunt = Question.objects.get()
    dana.answer(hunt, actions=2, new=1, first=hunt.document["since"], last=hunt.document["until"])
    page = admin.get(hunt.get_absolute_url())
    assert "dana hunt/no-b-left-pad 2 1 0" in text_of(page) and "<b>left" not in page.text

    def draft(name):
        return text_of(Form(admin, hunt.get_absolute_url(), "Draft the rule").send(set=name))

    assert "Drafted no-b-left-pad" in draft("") and "already a set" in draft("")
    assert "Drafted no-b-left-pad" in draft("base") and "has these rules already" in draft("base")
    for policy_set in PolicySet.objects.all():
        assert publishing.check_draft(policy_set).release["rules"][-1]["kind"] == "package"
        assert "SEC-1" not in policy_set.draft


def test_the_hunts_page_lists_who_has_not_answered(dana, console):
    Answerer("eli")
    hunt = ask("hunt")
    dana.answer(hunt, days=3)
    address, admin = hunt.get_absolute_url(), console("admin")
    assert "eli Not heard from" in text_of(admin.get(f"{address}?show=unanswered"))
    assert "dana 100 3 0" in text_of(admin.get(f"{address}?show=answered"))
    shown = {"X-Shown": results.progress(Question.objects.get())}
    assert admin.get(address, headers=shown).status_code == 204
    assert "admin stopped it" in text_of(Form(admin, address, "Stop").send())
    assert admin.get(address, headers=shown)["HX-Refresh"] == "true"
