import json

import pytest

from tests.support.policy import ScratchDevice, release, rule


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path)


def send(device, **fields):
    payload = {"event": "before", "agent": "my-agent", "cwd": str(device.workspace)} | fields
    return device.send(json.dumps(payload).encode(), agent="generic")


@pytest.mark.parametrize(
    ("guard", "action"),
    [
        (rule("shell", program="dropdb"), {"shell": "dropdb shop"}),
        (rule("file", paths="*.pem", access="read"), {"read": "a.pem"}),
        (rule("file", paths="*.pem", access="delete"), {"delete": "a.pem"}),
        (rule("text", in_="write", regex="KEY"), {"write": "a", "content": "a KEY"}),
        (rule("text", in_="prompt", regex="KEY"), {"event": "prompt", "prompt": "a KEY"}),
        (rule("session", models="big-*"), {"event": "prompt", "prompt": "", "model": "big-1"}),
        (rule("network", hosts="example.org"), {"fetch": "https://example.org"}),
        (rule("mcp", servers="docs"), {"mcp": {"server": "docs", "tool": "search"}}),
        (rule("subagent", types="shell"), {"subagent": "shell"}),
        (rule("tool", names="Browser"), {"tool": "Browser"}),
    ],
    ids=lambda value: value.get("kind", ""),
)
def test_each_kind_of_rule_applies(device, guard, action):
    device.enforce(guard)
    answer = send(device, **action)
    assert answer["decision"] == "deny"
    assert "base/rule" in answer["message"]
    assert send(device, shell="ls") == {"decision": "allow"}


def test_asks_and_rewrites_go_only_to_a_caller_that_can_carry_them_out(device):
    device.enforce(rule("shell", program="npm", args="ci", add=["--ignore-scripts"]))
    assert send(device, shell="npm ci")["decision"] == "deny"
    assert send(device, shell="npm ci", can=["rewrite"])["shell"] == "npm ci --ignore-scripts"
    device.enforce(rule("shell", program="npm", action="ask"))
    assert send(device, shell="npm ci")["decision"] == "deny"
    assert send(device, shell="npm ci", can=["ask"])["decision"] == "ask"


def test_context_is_given_and_a_follow_up_cannot_loop(device):
    device.enforce(release(context=[{"id": "base/1", "at": "stop", "text": "Run the tests."}]))
    assert send(device, event="stop")["context"] == "Run the tests."
    assert "context" not in send(device, event="stop", follow_ups=1)


def test_a_payload_with_no_action_is_told_what_it_lacks(device):
    device.enforce(rule("shell", program="dropdb"))
    assert "none of shell, read" in send(device, command="dropdb shop")["message"]
    assert "event is none of start" in send(device, event="pre", shell="ls")["message"]


def test_the_record_names_the_caller_but_never_a_wired_agent(device):
    device.enforce(rule("shell", program="dropdb"))
    for name in ("my-agent", "cursor", "<b>"):
        send(device, agent=name, shell="ls")
    assert [record["agent"] for record in device.records()] == ["my-agent", "generic", "generic"]
