"""An agent is one folder, and one line in the registry.

A made-up agent is added that way to a copy of the source. That copy then writes a scratch device's
files, and is asked what its server knows.
"""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.support.laptop import Laptop
from tests.support.processes import environment, run
from tests.support.source_copy import copy_source

PROTOCOL = """
from agentclient.agents import nested
from agentclient.agents.protocol import Capability, Point, Quirks, mapping, tool_action
from agentclient.engine.action import TOOL_PARTS

NAME = "acme"
TITLE = "Acme Coder"
QUIRKS = Quirks()
CAVEATS = {}
_TESTED = Capability("tested", "1.0")
POINTS = {"OnTool": Point("OnTool", "before", judges=TOOL_PARTS, block=_TESTED, rewrite=_TESTED)}
COUNTERPARTS = {"preToolUse": POINTS["OnTool"]}
BLIND_SPOTS = {}
TOOLS = {"terminal": "Shell"}


def read(payload, os):
    call = nested.begin(NAME, POINTS, payload)
    call.action = tool_action(call.require(payload, "tool_name"), TOOLS)
    call.action.command = call.require(mapping(payload, "tool_input"), "line")
    return call


def write(call, answer):
    return {"refusal": answer.message} if answer.permission == "deny" else {}


def payloads(intent):
    tool = ("terminal", {"line": intent.subject}) if intent.kind == "shell" else None
    return nested.tool_payloads({"cwd": intent.cwd}, ("OnTool",), tool)
"""
WIRING = """
from agentclient.agents import nested_entries
from agentclient.agents.wiring import Wiring
from agentclient.hook_files import quoting
from agentclient.hook_files.json_hooks import JsonHooks

SYSTEMS = ("linux", "macos", "windows")


def _entries(policy, launcher):
    def start(words, seconds):
        return {"command": quoting.command(policy["os"], launcher.path, *words)}

    return nested_entries.system_entries(policy, "acme", start)


WIRING = Wiring(
    name="acme",
    system_files=dict.fromkeys(SYSTEMS, "/etc/acme/hooks.json"),
    user_file="",
    install_paths=dict.fromkeys(SYSTEMS, ["~/.acme"]),
    format=lambda machine, settings, repair: JsonHooks(repair=repair),
    entries=_entries,
)
"""
SETTINGS = """
from agentclient.agents.obstacles import ObstacleKind
from agentclient.agents.settings import SettingsLayout, Transcripts

LAYOUT = SettingsLayout(
    transcripts=Transcripts(".acme/chats/*.log", "(.+).log", b"assistant"),
    home={".acme/settings.json": "user"},
    obstacles=lambda sources: [it.obstacle("muted") for it in sources if it.get("mute")],
    obstacle_kinds={"muted": ObstacleKind("hooks-switched-off", "{agent} is muted in {where}.")},
)
"""
SETUP = """
from agentclient.agents.grades import AgentGrade
from agentclient.agents.setup import SetupSupport, skill_folders

SETUP = SetupSupport(
    edits=lambda setup, target: skill_folders(setup, "/etc/acme/skills"),
    grade=lambda field, server: AgentGrade("enforced" if field == "skills" else "none", "Because."),
)
"""
TOOLS = """
from agentclient.agents.tools import Servers, ToolPlaces

TOOLS = ToolPlaces(servers=[Servers("~/.acme/mcp.json")], packages=["acme-cli"])
"""
POLICY = """
schema: 1
name: base
layer: enterprise
rules:
  - id: no-mkfs
    shell: {program: mkfs}
hooks:
  beforeShellExecution:
    - {id: check, run: ["false"], on_failure: deny, matcher: deploy, agents: acme}
  stop:
    - {id: tell, run: ["true"], agents: acme}
"""
QUESTIONS = """
import json, os, sys

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.support.settings"
import django, msgspec

django.setup()
from agentclient import examples, features
from agentclient.agents import capabilities
from agentclient.engine import store
from agentclient.install import foreign_hooks, layers, selftest
from agentclient.machine import Machine
from agentclient.policy.selection import assemble
from policyhub import authoring
from policyhub.fleet.templatetags.fleet import display_name
from policyhub.policies import settings

report = authoring.check(sys.stdin.read())
policy, machine = assemble({"digest": report.release}, "linux"), Machine("linux", sys.argv[1])
store.save(machine, policy)
outcome = layers.apply(machine, policy)
selftest.run(machine, outcome)
answers = {
    "outcome": msgspec.to_builtins(outcome),
    "lint": [problem.message for problem in report.problems],
    "grades": {grade.agent: grade.grade for grade in report.grades},
    "requires": report.release["requires"],
    "missing": features.missing(report.release["requires"]),
    "capabilities": [[it.title, it.event, it.block.evidence] for it in capabilities.table()],
    "titles": [display_name("acme"), settings.AGENTS["acme"]],
    "try it": examples.judge(policy, {"shell": "mkfs disk"}, "acme").strictest.outcome,
    "rewriting": foreign_hooks.REWRITING_EVENTS,
}
print(json.dumps(answers))
"""


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    copy = copy_source(tmp_path_factory.mktemp("source"))
    registry = copy / "agentclient/agents/registry.py"
    registry.write_text(registry.read_text().replace('"cursor",\n', '"cursor",\n    "acme",\n'))
    (folder := copy / "agentclient/agents/acme").mkdir()
    modules = {"__init__": "", "protocol": PROTOCOL, "wiring": WIRING, "settings": SETTINGS}
    modules |= {"setup": SETUP, "tools": TOOLS}
    for name, text in modules.items():
        (folder / f"{name}.py").write_text(text)

    laptop = Laptop(tmp_path_factory.mktemp("laptop"), "linux")
    (laptop.home / ".acme").mkdir()
    own = {"mute": True, "hooks": {"OnTool": [{"command": "audit.sh"}]}}
    (laptop.home / ".acme/settings.json").write_text(json.dumps(own))
    argv = [sys.executable, "-c", QUESTIONS, laptop.root]
    done = run(argv, input=POLICY, cwd=copy, env=environment(PYTHONPATH=copy))
    return SimpleNamespace(root=laptop.root, answers=json.loads(done.stdout))


def refusals(added, line):
    """What the entries in the agent's file say to a command, which is never run."""
    payload = {"hook_event_name": "OnTool", "tool_name": "terminal", "tool_input": {"line": line}}
    entries = json.loads((added.root / "etc/acme/hooks.json").read_text())["hooks"]["OnTool"]
    said = []
    for entry in entries:
        argv = ["sh", "-c", entry["hooks"][0]["command"]]
        done = subprocess.run(argv, input=json.dumps(payload), capture_output=True, text=True)
        said += [text.splitlines()[0] for text in json.loads(done.stdout).values()]
    return said


def test_it_is_found_wired_and_self_tested(added):
    [report] = [it for it in added.answers["outcome"]["agents"] if it["name"] == "acme"]
    assert (report["found"], report["self_test"]) == (True, "passed")
    assert [(it["layer"], it["state"]) for it in report["layers"]] == [("system", "written")]


def test_its_file_starts_the_gate_and_the_hooks_that_name_it(added):
    assert refusals(added, "mkfs disk") == ["Blocked by policy base/no-mkfs."]
    assert refusals(added, "make deploy") == ["Blocked by policy base/check."]
    assert refusals(added, "ls") == []


def test_its_settings_are_searched_for_obstacles_and_other_hooks(added):
    outcome = added.answers["outcome"]
    assert [it["detail"] for it in outcome["problems"]] == [
        "Acme Coder is muted in a user's settings."
    ]
    assert [(it["agent"], it["program"]) for it in outcome["foreign_hooks"]] == [
        ("acme", "audit.sh")
    ]
    assert "OnTool" in added.answers["rewriting"]


def test_the_lint_grades_rules_for_it_and_names_a_hook_that_it_cannot_get(added):
    assert added.answers["grades"]["acme"] == "enforced"
    assert "Acme Coder does not get this hook. It has no stop event." in added.answers["lint"]


def test_a_release_that_names_it_requires_it_and_the_client_has_it(added):
    assert "hook:agents:acme" in added.answers["requires"]
    assert added.answers["missing"] == []


def test_the_console_lists_it_and_can_try_an_action_as_it(added):
    assert ["Acme Coder", "OnTool", "tested"] in added.answers["capabilities"]
    assert added.answers["titles"] == ["Acme Coder"] * 2
    assert added.answers["try it"] == "deny"
