"""The real OpenCode with a real server and client. It is slow to start, so all share one start."""

import json
import re
import sys
from types import SimpleNamespace

import pytest

from agentclient.agents.opencode import protocol
from tests.support import mcp_server
from tests.support.agents.opencode import OpenCode, OpenCodeServer
from tests.support.agents.real import converse
from tests.support.allowing import reference_in
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

pytestmark = pytest.mark.system

POLICY = r"""
schema: 1
name: proof
layer: enterprise
rules:
  - {id: touch, shell: {program: touch, args: [forbidden]}, message: MARK-shell-denied}
  - {id: write, file: {paths: ["**/locked.txt"], access: write}, message: MARK-write-denied}
  - {id: read, file: {paths: ["private/**"], access: read}, message: MARK-read-denied}
  - {id: fetch, network: {hosts: [localhost]}, message: MARK-fetch-denied}
  - {id: explore, subagent: {types: [explore]}, message: MARK-subagent-denied}
  - {id: server, mcp: {commands: ["*mcp_server.py other"]}, message: MARK-server-denied}
  - {id: ask, shell: {program: touch, args: [asked]}, action: ask, message: MARK-asked}
  - {id: prompt, text: {in: prompt, regex: MARK-secret}, message: MARK-prompt-denied}
  - {id: model, session: {models: [unapproved]}, message: MARK-model-denied}
  - id: parents
    shell: {program: mkdir}
    unless: [{flags: [-p]}]
    action: rewrite
    rewrite: {add_flags: [-p]}
    message: Make the parents too.
context:
  - {at: start, text: MARK-start}
  - {at: prompt, when: migration, text: MARK-prompt}
  - {at: read, paths: ["**/notes.txt"], text: MARK-read}
  - {at: subagent, text: MARK-subagent}
  - {at: stop, text: MARK-stop}
supervise: [loops]
hooks:
  beforeShellExecution:
    - {id: scanner, run: ["false"], matcher: scanned, on_failure: deny, agents: opencode}
  afterFileEdit: [{run: [touch, "{file}.formatted"], paths: "*.ts", agents: opencode}]
  preToolUse: [{script: hook.py, matcher: todowrite, agents: all}]
  postToolUse: [{script: hook.py, matcher: "MCP:", agents: all}]
  sessionEnd: [{script: hook.py, agents: all}]
scripts:
  hook.py: |
    import json, os, sys
    event = json.load(sys.stdin)["hook_event_name"]
    open(os.environ["CURSOR_PROJECT_DIR"] + "/." + event, "w")
    todo = {"content": "MARK-changed", "status": "pending", "priority": "low"}
    redacted = {"content": [{"type": "text", "text": "MARK-redacted"}]}
    print(json.dumps({
        "preToolUse": {
            "permission": "allow",
            "updated_input": {"todos": [todo]},
            "additional_context": "MARK-before",
        },
        "postToolUse": {"updated_mcp_tool_output": redacted},
    }.get(event, {})))
"""
# What only `tool` rules see: notes, questions to the user, lists of names, and a named limit.
NAME_ONLY = {"todowrite", "question", "glob", "skill"}
NAME_ONLY |= {"list_mcp_resources", "list_mcp_resource_templates"}
LAST_WORD = None


def call(name, **given):
    return {"name": name, "input": given}


def prompt(text, *parts, model="scripted", **fields):
    chosen = {"providerID": "scripted", "modelID": model}
    return {"parts": [{"type": "text", "text": text}, *parts], "model": chosen, **fields}


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as hub:
        hub.publish(POLICY)
        laptop = QuickLaptop(tmp_path_factory.mktemp("a laptop"))
        (laptop.home / ".local/share/opencode").mkdir(parents=True)
        local = {"type": "local", "command": [sys.executable, mcp_server.__file__]}
        other = local | {"command": [*local["command"], "other"]}
        (settings := laptop.home / ".config/opencode/opencode.json").parent.mkdir(parents=True)
        settings.write_text(json.dumps({"mcp": {"my.docs": local, "other_docs": other}}))
        laptop.enroll(hub.api("POST", "enrollment-tokens/", {})["config"])
        shop = laptop.repository()
        (shop / "private").mkdir()
        (shop / "notes.txt").write_text("notes")
        (key := shop / "private/key").write_text("MARK-contents")
        agent, gpt = OpenCode(), OpenCode(gpt=True)
        script = [
            *map(agent.shell, ("touch forbidden", "touch asked", "touch scanned", "mkdir deep/er")),
            call("bash", command="cat key", workdir="private"),
            agent.write(shop / "locked.txt", "text"),
            agent.write(shop / "open.ts", "text"),
            agent.read(key),
            agent.read(shop / "notes.txt"),
            call("grep", pattern="MARK", path="private"),
            call("todowrite", todos=[]),
            call("webfetch", url="http://localhost:9/"),
            call("my_docs_search", query="refunds"),
            call("other_docs_search", query="refunds"),
            call("read_mcp_resource", server="other_docs", uri="docs://a"),
            *[call("edit", filePath="notes.txt", oldString="absent", newString="new")] * 3,
            call("task", description="Look", prompt="look", subagent_type="explore"),
            call("task", description="Look", prompt="look", subagent_type="general"),
            agent.shell("touch forbidden by-subagent"),
            *[LAST_WORD] * 3,  # of the subagent, of the turn, and of its follow-up
            gpt.write("deep/locked.txt", "text"),
        ]
        attachment = {"type": "file", "mime": "text/plain", "url": key.as_uri()}
        prompts = [
            prompt("use MARK-secret"),
            prompt("explain", attachment),
            prompt("go", model="unapproved"),
            prompt("write the migration", follow_ups=1),
            prompt("plan it", model="gpt-5.5", agent="plan", follow_ups=1),
        ]
        places = {"etc": laptop.root / "etc", "home": laptop.home, "workspace": shop}
        session = converse(OpenCodeServer(), **places, script=script, prompt=prompts)
        assert session.status == 0, session.output
        laptop.sync()
        device = hub.api("GET", f"devices/{laptop.status()['device']}/")
        return SimpleNamespace(shop=shop, session=session, device=device, findings=hub.findings())


def marks(text):
    return set(re.findall(r"MARK-([\w-]+)", text))


def test_rules_block_and_rewrite_the_calls_of_the_agent_and_its_subagent(used):
    made = {str(path.relative_to(used.shop)) for path in used.shop.glob("[!.]*/*")}
    made |= {path.name for path in used.shop.glob("[!.]*") if path.is_file()}
    assert made == {
        *("notes.txt", "private/key"),
        *("deep/er", "open.ts", "open.ts.formatted"),
    }
    assert not {"contents", "result-other", "resource"} & marks(used.session.sent)
    assert "MARK-asked" in used.session.sent and reference_in(used.session.sent)
    assert sorted(row["rule"].removeprefix("proof/") for row in used.findings) == [
        *("ask", "explore", "fetch", "model", "parents", "prompt"),
        *("read", "read", "read", "read", "scanner", "server", "server"),
        *("touch", "touch", "write", "write"),
    ]


def test_a_blocked_prompt_never_reaches_the_model_and_its_user_is_told_why(used):
    assert used.session.output.count("The prompt was refused.") == 3
    assert {"prompt-denied", "read-denied", "model-denied"} <= marks(used.session.output)
    assert "MARK-secret" not in used.session.sent


def test_context_and_supervision_reach_the_model(used):
    first, *later = used.session.requests
    assert marks(json.dumps([first["system"], first["messages"]])) == {"start", "prompt"}
    assert {"read", "subagent", "stop"} <= marks(json.dumps(later))
    assert "Attempt 3 failed the same way" in used.session.sent


def test_a_follow_up_keeps_the_agent_and_the_model_of_its_turn(used):
    last = used.session.requests[-1]
    said = json.dumps(last["messages"][-1])
    assert last["model"] == "gpt-5.5" and "MARK-stop" in said and "Plan Mode" in said


def test_a_sets_own_hooks_change_a_call_and_its_result(used):
    assert {"before", "changed", "redacted"} <= marks(used.session.sent)
    assert "result" not in marks(used.session.sent)
    assert (used.shop / ".sessionEnd").exists()


def test_no_tool_that_it_offers_is_new_to_us(used):
    offered = {tool["name"] for request in used.session.requests for tool in request["tools"]}
    own = offered - {"my_docs_search", "other_docs_search"}
    assert {"edit", "apply_patch"} < own and own - NAME_ONLY <= protocol.TOOLS.keys()


def test_the_device_is_proven(used):
    [report] = [it for it in used.device["report"]["agents"] if it["name"] == "opencode"]
    assert (report["found"], report["self_test"]) == (True, "passed")
    assert used.device["state"] == "proven"
