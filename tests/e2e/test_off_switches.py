"""Real agents, set up in each way that would keep them from calling the gate."""

import json

import pytest

from tests.support.agents.real import AGENTS, Claude, Gemini, converse
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

pytestmark = pytest.mark.system

POLICY = """
schema: 1
name: proof
layer: enterprise
rules:
  - {id: read, file: {paths: ["**/locked.txt"], access: read}, message: MARK-denied}
"""
each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)


class Desk(QuickLaptop):
    """Enrolled before any agent was installed."""

    def __init__(self, root, hub):
        super().__init__(root)
        self.hub = hub
        self.enroll(hub.api("POST", "enrollment-tokens/", {})["config"])
        self.shop = self.repository()
        (self.shop / "locked.txt").write_text("MARK-contents")

    def put(self, name, value):
        (file := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(value))

    def is_guarded(self, agent, **options):
        places = {"etc": self.root / "etc", "home": self.home, "workspace": self.shop}
        session = converse(agent, script=[agent.read(self.shop / "locked.txt")], **places | options)
        assert ("MARK-denied" in session.sent) != ("MARK-contents" in session.sent), session.output
        return "MARK-denied" in session.sent

    def reported(self):
        """The device's state and its failing problems, after a sync, as the server has them."""
        self.sync(check=False)
        device = self.hub.api("GET", f"devices/{self.status()['device']}/")
        codes = {it["code"] for it in device["report"]["problems"] if it["failing"]}
        assert (self.status()["health"] == "failing") == bool(codes)
        return device["state"], codes


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as running:
        running.publish(POLICY)
        yield running


@pytest.fixture
def desk(hub, tmp_path):
    return Desk(tmp_path / "laptop", hub)


@each_agent
def test_the_first_session_is_guarded_and_an_unheard_one_ends_the_proof(desk, agent, tmp_path):
    assert desk.is_guarded(agent)
    assert desk.reported() == ("proven", set())

    (container := tmp_path / "etc").mkdir()
    flags = ["--extensions", "none"] if agent.name == "gemini" else []
    assert not desk.is_guarded(agent, etc=container, arguments=flags)
    assert desk.reported() == ("failing", {"agent-silent"})

    assert desk.is_guarded(agent)
    assert desk.reported() == ("proven", set())


def test_gemini_is_guarded_in_a_folder_that_is_not_trusted_or_else_reported(desk):
    gemini = Gemini(interactive=True)
    desk.put(".gemini/trustedFolders.json", {str(desk.shop): "DO_NOT_TRUST"})
    assert desk.is_guarded(gemini, allowed=False)
    assert desk.reported() == ("proven", set())

    disabled = {"policyhub": {"overrides": [f"!{desk.home}/*"]}}
    desk.put(".gemini/extensions/extension-enablement.json", disabled)
    assert desk.reported() == ("failing", {"extension-off"})
    assert not desk.is_guarded(gemini, allowed=False)


def test_gemini_is_guarded_where_it_skips_the_system_file_as_on_windows(desk):
    (desk.root / "etc/gemini-cli").chmod(0o777)
    assert desk.is_guarded(Gemini())
    assert desk.reported() == ("proven", set()) and "system-file-skipped" in desk.problems()

    desk.put(".gemini/settings.json", {"security": {"allowedExtensions": ["^https://"]}})
    assert desk.reported() == ("failing", {"extension-off"})
    assert not desk.is_guarded(Gemini())

    desk.put(".gemini/settings.json", {"security": {"allowedExtensions": ["policyhub$"]}})
    assert desk.is_guarded(Gemini())
    assert desk.reported() == ("proven", set())


def test_a_repository_cannot_name_geminis_hook_and_a_user_who_does_is_reported(desk, tmp_path):
    def hook_of(laptop):
        settings = json.loads((laptop.root / "etc/gemini-cli/settings.json").read_text())
        return settings["hooks"]["BeforeTool"][0]["hooks"][0]

    ours, elsewhere = hook_of(desk), hook_of(Desk(tmp_path / "other", desk.hub))
    guesses = {"enabled": False, "disabled": [ours["command"], elsewhere["name"], "policyhub"]}
    desk.put("shop/.gemini/settings.json", {"hooksConfig": guesses})
    assert desk.is_guarded(Gemini())
    assert desk.reported() == ("proven", set())

    for file in ("shop/.gemini/settings.json", ".gemini/settings.json"):
        desk.put("shop/.gemini/settings.json", {})
        desk.put(file, {"hooksConfig": {"disabled": [ours["name"]]}})
        assert desk.reported() == ("failing", {"hooks-switched-off"})
    assert not desk.is_guarded(Gemini())


def test_claudes_server_managed_settings_are_reported_and_worked_around_until_merged(desk):
    claude = Claude(first_party=True)
    desk.put(".claude/settings.json", {"theme": "dark"})
    own = (desk.home / ".claude/settings.json").read_bytes()
    desk.put(".claude/remote-settings.json", {"cleanupPeriodDays": 20})
    assert not desk.is_guarded(claude)
    assert desk.reported() == ("failing", {"managed-settings-replaced", "agent-silent"})
    assert desk.is_guarded(claude)
    assert desk.reported() == ("failing", {"managed-settings-replaced"})

    merged = {"cleanupPeriodDays": 20, "managedSourcesBehavior": "merge"}
    desk.put(".claude/remote-settings.json", merged)
    assert desk.reported() == ("proven", set())
    assert (desk.home / ".claude/settings.json").read_bytes() == own
    assert desk.is_guarded(claude)


def test_only_managed_settings_can_switch_claudes_hooks_off(desk):
    off = {"disableAllHooks": True, "env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/true"}}
    desk.put(".claude/settings.json", off)
    assert desk.is_guarded(Claude())
    assert desk.reported() == ("proven", set())

    (desk.root / "etc/claude-code/managed-settings.json").write_text('{"disableAllHooks": true}')
    assert desk.reported() == ("failing", {"hooks-switched-off"})
    assert not desk.is_guarded(Claude())


def test_our_drop_in_leaves_the_restrictions_of_an_sdk_host_in_force(desk):
    claude, host = Claude(), {"permissions": {"deny": ["Bash(touch:*)"]}}
    session = converse(
        claude,
        etc=desk.root / "etc",
        home=desk.home,
        workspace=desk.shop,
        script=[claude.shell("touch refused"), claude.shell("mkdir made")],
        arguments=["--managed-settings", json.dumps(host)],
    )
    assert (desk.shop / "made").exists() and not (desk.shop / "refused").exists(), session.output
