"""`try/files/`: the hook files that a device would get."""

import pytest

from policyhub.accounts.audit import Actor
from policyhub.groups import membership
from policyhub.policies import publishing
from policyhub.policies.stages import EVERYONE
from tests.support.policies import publish

PROJECT = """\
schema: 1
name: {name}
layer: project
repos: [{repos}]
hooks: {{stop: [{{id: notify, command: {name}}}]}}
"""


@pytest.fixture
def files(api):
    client = api("auditor")
    return lambda **body: client.post("/api/v1/try/files/", body, format="json").json()


def sets_in(preview, layer):
    return [
        sorted({entry["set"] for entry in file["entries"]} - {None})
        for file in preview["files"]
        if (file["agent"], file["layer"]) == ("cursor", layer)
    ]


def test_a_repository_gets_one_file_from_the_sets_that_select_it(files):
    repos = {"all": "git.example.com/**", "shop": "git.example.com/a/shop", "far": "example.net/**"}
    for name, pattern in repos.items():
        text = PROJECT.format(name=name, repos=pattern)
        publishing.publish(Actor.system("test"), text, EVERYONE)
    assert sets_in(files(remote="git.example.com/a/shop"), "project") == [["all", "shop"]]
    assert sets_in(files(remote="git@example.org:a/shop.git"), "project") == []


def test_a_draft_stands_in_for_its_release(files, draft):
    publish(more="hooks: {stop: [{command: published}]}")
    draft.holds("hooks: {stop: [{script: a.sh}]}\nscripts: {a.sh: '#!/bin/sh'}\n")
    assert "published" in str(files()["files"])
    preview = files(draft="base")
    assert "published" not in str(preview["files"])
    assert preview["scripts"] == [{"set": "base", "name": "a.sh", "text": "#!/bin/sh"}]


def test_a_draft_for_other_devices_is_left_out_with_a_note(files, draft):
    membership.ensure(["web"])
    draft.holds("groups: [web]\nhooks: {stop: [{command: a}]}\n")
    assert sets_in(files(draft="base", groups=["web"]), "system") == [["base"]]
    preview = files(draft="base")
    assert "is not for this device" in preview["notes"][0]
    assert ["base"] not in sets_in(preview, "system")


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"draft": "base"}, "draft"),
        ({"draft": "nothing"}, "draft"),
        ({"groups": ["nothing"]}, "groups"),
        ({"device": 12345}, "device"),
    ],
)
def test_what_cannot_be_previewed_is_refused_by_name(files, draft, body, field):
    draft.holds("mode: moniter\n")
    assert list(files(**body)["fields"]) == [field]


def test_the_agent_setup_is_previewed_with_what_is_overruled(files, author):
    own = "skills: {notes: {SKILL.md: Be brief.}}\nagent_settings: {bypass_permissions: false}"
    publish(more=own)
    publish("later", more="skills: {notes: {SKILL.md: Other.}}")
    preview = files(os="windows")
    claude = {it["path"]: it["text"] for it in preview["setup_files"] if it["agent"] == "claude"}
    assert claude[r"C:\Program Files\ClaudeCode\.claude\skills\notes\SKILL.md"] == "Be brief."
    assert any('"disableBypassPermissionsMode": "disable"' in text for text in claude.values())
    assert preview["notes"] == [
        "The set later does not get the skill notes here, since base has its own."
    ]
    assert author.get("/try/").text.count("Be brief.") == 1
