"""Real agents, set up in each way that would keep them from calling the gate."""

import json

import pytest

from tests.support.agents.opencode import OpenCode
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


class EnrolledLaptop(QuickLaptop):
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
def laptop(hub, tmp_path):
    return EnrolledLaptop(tmp_path / "laptop", hub)


@each_agent
def test_the_first_session_is_guarded_and_an_unheard_one_ends_the_proof(laptop, agent, tmp_path):
    assert laptop.is_guarded(agent)
    assert laptop.reported() == ("proven", set())

    (container := tmp_path / "etc").mkdir()
    flags = ["--extensions", "none"] if agent.name == "gemini" else []
    assert not laptop.is_guarded(agent, etc=container, arguments=flags)
    assert laptop.reported() == ("failing", {"agent-silent"})

    assert laptop.is_guarded(agent)
    assert laptop.reported() == ("proven", set())


def test_gemini_is_guarded_in_a_folder_that_is_not_trusted_or_else_reported(laptop):
    gemini = Gemini(interactive=True)
    laptop.put(".gemini/trustedFolders.json", {str(laptop.shop): "DO_NOT_TRUST"})
    assert laptop.is_guarded(gemini, allowed=False)
    assert laptop.reported() == ("proven", set())

    disabled = {"policyhub": {"overrides": [f"!{laptop.home}/*"]}}
    laptop.put(".gemini/extensions/extension-enablement.json", disabled)
    assert laptop.reported() == ("failing", {"extension-off"})
    assert not laptop.is_guarded(gemini, allowed=False)


def test_gemini_is_guarded_where_it_skips_the_system_file_as_on_windows(laptop):
    (laptop.root / "etc/gemini-cli").chmod(0o777)
    assert laptop.is_guarded(Gemini())
    assert laptop.reported() == ("proven", set()) and "system-file-skipped" in laptop.problems()

    laptop.put(".gemini/settings.json", {"security": {"allowedExtensions": ["^https://"]}})
    assert laptop.reported() == ("failing", {"extension-off"})
    assert not laptop.is_guarded(Gemini())

    laptop.put(".gemini/settings.json", {"security": {"allowedExtensions": ["policyhub$"]}})
    assert laptop.is_guarded(Gemini())
    assert laptop.reported() == ("proven", set())


def test_a_repository_cannot_name_geminis_hook_and_a_user_who_does_is_reported(laptop, tmp_path):
    def hook_of(laptop):
        settings = json.loads((laptop.root / "etc/gemini-cli/settings.json").read_text())
        return settings["hooks"]["BeforeTool"][0]["hooks"][0]

    ours, elsewhere = hook_of(laptop), hook_of(EnrolledLaptop(tmp_path / "other", laptop.hub))
    guesses = {"enabled": False, "disabled": [ours["command"], elsewhere["name"], "policyhub"]}
    laptop.put("shop/.gemini/settings.json", {"hooksConfig": guesses})
    assert laptop.is_guarded(Gemini())
    assert laptop.reported() == ("proven", set())

    for file in ("shop/.gemini/settings.json", ".gemini/settings.json"):
        laptop.put("shop/.gemini/settings.json", {})
        laptop.put(file, {"hooksConfig": {"disabled": [ours["name"]]}})
        assert laptop.reported() == ("failing", {"hooks-switched-off"})
    assert not laptop.is_guarded(Gemini())


def test_claudes_server_managed_settings_are_reported_and_worked_around_until_merged(laptop):
    claude = Claude(first_party=True)
    laptop.put(".claude/settings.json", {"theme": "dark"})
    own = (laptop.home / ".claude/settings.json").read_bytes()
    laptop.put(".claude/remote-settings.json", {"cleanupPeriodDays": 20})
    assert not laptop.is_guarded(claude)
    assert laptop.reported() == ("failing", {"managed-settings-replaced", "agent-silent"})
    assert laptop.is_guarded(claude)
    assert laptop.reported() == ("failing", {"managed-settings-replaced"})

    merged = {"cleanupPeriodDays": 20, "managedSourcesBehavior": "merge"}
    laptop.put(".claude/remote-settings.json", merged)
    assert laptop.reported() == ("proven", set())
    assert (laptop.home / ".claude/settings.json").read_bytes() == own
    assert laptop.is_guarded(claude)


def test_only_managed_settings_can_switch_claudes_hooks_off(laptop):
    off = {"disableAllHooks": True, "env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/true"}}
    laptop.put(".claude/settings.json", off)
    assert laptop.is_guarded(Claude())
    assert laptop.reported() == ("proven", set())

    (laptop.root / "etc/claude-code/managed-settings.json").write_text('{"disableAllHooks": true}')
    assert laptop.reported() == ("failing", {"hooks-switched-off"})
    assert not laptop.is_guarded(Claude())


def test_our_drop_in_leaves_the_restrictions_of_an_sdk_host_in_force(laptop):
    claude, host = Claude(), {"permissions": {"deny": ["Bash(touch:*)"]}}
    session = converse(
        claude,
        etc=laptop.root / "etc",
        home=laptop.home,
        workspace=laptop.shop,
        script=[claude.shell("touch refused"), claude.shell("mkdir made")],
        arguments=["--managed-settings", json.dumps(host)],
    )
    assert (laptop.shop / "made").exists() and not (laptop.shop / "refused").exists(), (
        session.output
    )


def test_opencode_is_guarded_whatever_its_settings_but_not_with_pure_which_is_reported(laptop):
    for name in (".config/opencode/opencode.json", "shop/opencode.json", "other/opencode.json"):
        laptop.put(name, {"plugin": []})
    (laptop.shop / ".env").write_text("OPENCODE_PURE=1\n")
    other = laptop.home / "other"
    variables = {"OPENCODE_CONFIG": str(other / "opencode.json"), "OPENCODE_CONFIG_DIR": str(other)}
    assert laptop.is_guarded(OpenCode(env=variables), arguments=["--auto"])
    assert laptop.reported() == ("proven", set())

    assert not laptop.is_guarded(OpenCode(), arguments=["--pure"])
    assert laptop.reported() == ("failing", {"agent-silent"})
