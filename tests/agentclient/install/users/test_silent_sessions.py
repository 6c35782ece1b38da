"""An agent that is in use while the gate hears nothing. The real ones: e2e/test_off_switches.py."""

import json
import os
import time

import pytest

from agentclient.install import layers
from agentclient.sync import state_folder
from tests.support.policy import ScratchDevice, policy, rule

RULES = policy(rule("shell", program="x"))
ANSWER = '{"role":"assistant","message":{}}\n'


@pytest.fixture
def device(tmp_path):
    device = ScratchDevice(tmp_path)
    state_folder.prepare(device.machine)
    device.enforce(*RULES["sets"])
    assert silent(device) == []
    return device


def silent(device):
    problems = layers.apply(device.machine, RULES).problems
    return [problem.agent for problem in problems if problem.code == "agent-silent"]


def transcript(device, session, text=ANSWER, *, modified=None):
    path = device.home / f".cursor/projects/shop/agent-transcripts/{session}/{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (modified or time.time(),) * 2)


def test_a_session_that_was_never_heard_is_reported_until_a_newer_one_is(device):
    device.shell("ls", conversation_id="first")
    transcript(device, "first")
    assert silent(device) == []
    transcript(device, "second")
    assert silent(device) == silent(device) == ["cursor"]
    device.shell("ls", conversation_id="third")
    transcript(device, "third")
    assert silent(device) == []


def test_neither_a_session_from_before_the_wiring_nor_an_empty_one_counts(device):
    transcript(device, "old", modified=time.time() - 600)
    transcript(device, "opened", '{"role":"user","message":{}}\n')
    assert silent(device) == []


def test_a_session_stays_heard_when_the_spool_has_moved_on(device):
    device.shell("ls", conversation_id="talk")
    transcript(device, "talk")
    assert silent(device) == []
    for name in os.listdir(device.machine.spool_dir):
        os.remove(os.path.join(device.machine.spool_dir, name))
    transcript(device, "talk", ANSWER * 2)
    assert silent(device) == []


def test_a_session_that_goes_on_for_long_without_the_gate_is_reported(device, monkeypatch):
    then = time.time() - 7_200
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: then)
        device.shell("ls", conversation_id="talk")
    transcript(device, "talk")
    assert silent(device) == []
    transcript(device, "talk", ANSWER * 10_000)
    assert silent(device) == ["cursor"]
    device.shell("ls", conversation_id="talk")
    assert silent(device) == []


@pytest.mark.parametrize(("source", "expected"), [("cli", ["codex"]), ({"subagent": "review"}, [])])
def test_a_subagent_of_codex_is_no_session_of_its_own(device, source, expected):
    name = "rollout-2026-12-29T05-12-34-01a2c036-e9fc-7803-811f-b5ff0d8dccad.jsonl"
    (folder := device.home / ".codex/sessions/2026/12/29").mkdir(parents=True)
    (folder / name).write_text(json.dumps({"payload": {"source": source}}) + "\n" + ANSWER)
    os.utime(folder / name, (time.time(),) * 2)
    assert silent(device) == expected
