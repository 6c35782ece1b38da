"""A marker in every field of every payload, and nowhere on the wire or the server."""

import getpass
import json
import os
from pathlib import Path

import pytest

from agentclient.agents.cursor.config import EVENTS
from agentclient.ledger import chain
from tests.support.interceptor import Interceptor
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

MARK = "zqxmarker"
POLICY = f"""
schema: 1
name: watch
layer: enterprise
supervise: [loops, drift]
rules:
  - {{id: shell, shell: {{program: deploy}}, message: No.}}
  - {{id: file, file: {{paths: "**/*.pem"}}, message: No.}}
  - {{id: mcp, mcp: {{}}, message: No.}}
  - {{id: network, network: {{via: fetch}}, message: No.}}
  - {{id: text, text: {{in: [prompt, write], regex: "{MARK[:5]}"}}, message: No.}}
  - {{id: subagent, subagent: {{types: "*"}}, message: No.}}
hooks:
  afterFileEdit: [{{script: fails.sh}}]
scripts:
  fails.sh: "#!/bin/sh\\ncat >&2; exit 1\\n"
"""
TEXT_FIELDS = (
    "conversation_id generation_id session_id tool_use_id model subagent_model cursor_version "
    "user_email transcript_path prompt content output tool_output result_json error_message text "
    "task subagent_type status reason failure_type"
).split()


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """Its own, since the telemetry level is the whole fleet's."""
    with QuickHub(tmp_path_factory.mktemp("hub")) as hub:
        hub.publish(POLICY)
        yield hub


def everything_known_to(hub, wire):
    files = [path.read_bytes() for path in (hub.log, *hub.home.rglob("*")) if path.is_file()]
    requests = [json.dumps([r.path, r.headers]).encode() + r.body for r in wire.requests]
    return b"\n".join(files + requests).lower()


def fire_everything(laptop, command, path):
    workspace = laptop.repository(MARK, f"git@{MARK}.example.com:{MARK}.git")
    cursor = laptop.cursor(workspace)
    tool_input = dict.fromkeys(("content", "pattern", "prompt", "subagent_type"), MARK)
    tool_input |= {"command": command, "file_path": path}
    common = dict.fromkeys(TEXT_FIELDS, MARK) | {
        "command": command,
        "cwd": str(workspace),
        "file_path": path,
        "edits": [{"old_string": MARK, "new_string": MARK}],
        "attachments": [{"type": "file", "file_path": path}],
        "modified_files": [path],
        "tool_name": "Shell",
        "tool_input": tool_input,
    }
    for event in EVENTS:
        cursor.fire(event, **common)
    for tool in ("Read", "Write", "Task"):
        cursor.fire("preToolUse", **common | {"tool_name": tool})
    return cursor


def test_by_default_nothing_of_a_payload_leaves_the_laptop(hub, tmp_path):
    laptop = QuickLaptop(tmp_path / "laptop")
    laptop.system_file.parent.mkdir(parents=True)
    theirs = {"version": 1, "hooks": {"stop": [{"command": f"true --key {MARK}"}]}}
    laptop.system_file.write_text(json.dumps(theirs))
    with Interceptor(hub.port) as wire:
        laptop.enroll(hub.enrollment() | {"server": wire.url})
        cursor = fire_everything(laptop, f"deploy {MARK}", f"/{MARK}/{MARK}.pem")
        cursor.fire("beforeSubmitPrompt", prompt=MARK)
        cursor.fire("subagentStart", subagent_type=MARK, task=MARK)
        cursor.tool("WebFetch", url=f"https://{MARK}.example.com/{MARK}")
        # Only the names of a server and its tool are sent, under the setting collect_tools.
        names = {"mcp_server_name": "tickets", "tool_name": "close"}
        cursor.fire("beforeMCPExecution", **names, tool_input=f'"{MARK}"', url=MARK, command=MARK)
        cursor.fire("preToolUse", tool_name={MARK: MARK}, tool_input=MARK)
        laptop.sync()
        known = everything_known_to(hub, wire)
    rules = {finding["rule"].removeprefix("watch/") for finding in hub.findings()}
    assert rules >= {"shell", "file", "mcp", "network", "text", "subagent"}
    assert MARK.encode() not in known
    assert MARK.encode() not in Path(chain.path(laptop.machine)).read_bytes()
    assert {finding["user"] for finding in hub.findings()}.isdisjoint(
        {getpass.getuser(), str(os.getuid())}
    )


def test_the_commands_level_adds_commands_and_paths_without_secrets_or_content(hub, tmp_path):
    hub.api("PATCH", "settings/", {"telemetry": "commands"})
    laptop = QuickLaptop(tmp_path / "laptop")
    with Interceptor(hub.port) as wire:
        laptop.enroll(hub.enrollment() | {"server": wire.url})
        command = f"KEY={MARK} deploy production --token {MARK} <<EOF\n{MARK}\nEOF"
        fire_everything(laptop, command, f"/home/{MARK}/site.pem")
        laptop.sync()
        known = everything_known_to(hub, wire)
    assert MARK.encode() not in known
    assert b"deploy production --token [redacted]" in known and b"~/site.pem" in known
