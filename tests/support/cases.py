"""Puts labelled cases to a gate, each in a real git repository as it describes. None is ever run.

A case is a line of JSON. It has `expect` (pass, ask, deny, or stop for either of the last two) and
one action: a `command` with its `dialect`, a `write` with its `content`, a `read`, a `delete` or a
`prompt`. It may add `os`, `branch`, `committed` files and uncommitted `files`, by their paths in
the workspace or under `{HOME}`. `src/a.py` is always committed. `{ROOT}` is the workspace.
"""

import json
import random
import shutil
import string
import subprocess
import time
from pathlib import Path

import msgspec

from agentclient.engine import store
from agentclient.gate.gate import Gate, HookRequest
from agentclient.ledger.entries import Entry
from agentclient.machine import Machine
from agentclient.policy import questions
from agentclient.replay.actions import PastAction
from agentclient.replay.judging import Judge
from tests.support.policy import policy
from tests.support.programs import need

_HOMES = {"linux": "/home/dev", "macos": "/Users/dev", "windows": "C:\\Users\\dev"}
_random = random.Random(1)
_TOKENS = {
    "{GITHUB_TOKEN}": "ghp_" + "".join(_random.choices(string.ascii_letters + string.digits, k=36)),
    "{AWS_KEY}": "AKIA" + "".join(_random.choices(string.ascii_uppercase + "234567", k=16)),
    "{OPENAI_PREFIX}": "sk-" + "proj-",
}
_AGREES = {"pass": ["allow"], "ask": ["ask"], "deny": ["deny"], "stop": ["ask", "deny"]}


def read(*files):
    return [json.loads(line) for file in files for line in Path(file).read_text().splitlines()]


def name(case):
    action = next(
        case[key] for key in ("command", "write", "read", "delete", "prompt") if key in case
    )
    return f"{case['expect']} {action[:80]}"


def agrees(case, answer):
    could_not_check = "could not check" in answer.get("message", "")
    return answer["decision"] in _AGREES[case["expect"]] and not could_not_check


class Bench:
    """A scratch device for each system, with one release in force."""

    def __init__(self, folder, release):
        self._folder, self._release, self._gates = Path(folder), release, {}
        self._homes, self._judges = {}, {}
        self._template = self._folder / "template"
        _write(self._template / "src/a.py", "print('committed')\n")
        _git(self._template, "init", "-q", "--template=", "-b", "main")
        _commit(self._template)

    def answer(self, case):
        """What an agent that can ask is told."""
        gate = self._gate(case.get("os", "linux"))
        machine = gate.machine
        home = Path(machine.local(_HOMES[machine.os]))
        workspace = home / "shop"
        places = {"{HOME}": home, "{ROOT}": workspace}
        spelt = _TOKENS | {mark: machine.command_path(str(path)) for mark, path in places.items()}
        # The gate only reads a home, so one serves until a case wants another.
        wanted = [case.get(key) for key in ("branch", "committed", "files")]
        if self._homes.get(home) != wanted:
            self._make_home(case, places, spelt)
            self._homes[home] = wanted
        action = {
            "shell" if key == "command" else key: _filled(case[key], spelt)
            for key in ("command", "dialect", "write", "content", "read", "delete", "prompt")
            if key in case
        }
        event = "prompt" if "prompt" in case else "before"
        here = {"cwd": spelt["{ROOT}"], "roots": [spelt["{ROOT}"]]}
        payload = json.dumps({"event": event, "can": ["ask", "rewrite"], **here, **action}).encode()
        reply = gate.answer(HookRequest("generic", payload, time.monotonic()))
        self._latest = machine, reply.records[0]
        return json.loads(reply.output)

    def replay_faults(self):
        """For the latest case: the rules on which a replay of its record contradicts the gate."""
        machine, record = self._latest
        if machine.os not in self._judges:
            question = questions.of_release(self._release, "hunt", 1, 0)
            self._judges[machine.os] = Judge(machine, question, "")
        entry = msgspec.json.decode(json.dumps({"id": "", "time": 0, **record}), type=Entry)
        outcome = self._judges[machine.os].outcome(PastAction(0, [entry], {entry.verdict}))
        ids = [rule["id"] for rule in self._release["rules"]]
        sure, unknown = ({ids[number] for number in numbers} for numbers in outcome)
        enforced = {it.rule for it in (*entry.matches, *entry.other_matches)}.intersection(ids)
        return (sure - enforced) | (enforced - sure - unknown)

    def _make_home(self, case, places, spelt):
        workspace = places["{ROOT}"]
        shutil.rmtree(places["{HOME}"], ignore_errors=True)
        shutil.copytree(self._template, workspace)
        (workspace / ".git/HEAD").write_text(f"ref: refs/heads/{case.get('branch', 'main')}\n")
        for key in ("committed", "files"):
            for path, text in case.get(key, {}).items():
                _write(workspace / _filled(path, places), _filled(text, spelt))
            if key == "committed" and (key in case or "branch" in case):
                _commit(workspace)

    def _gate(self, os):
        if os not in self._gates:
            machine = Machine(os, str(self._folder / os))
            store.save(machine, policy(self._release, os=os))
            self._gates[os] = Gate(machine)
        return self._gates[os]


def _filled(text, values):
    for mark, value in values.items():
        text = text.replace(mark, str(value))
    return text


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if text.startswith("#!"):
        path.chmod(0o755)


def _git(folder, *args):
    who = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    subprocess.run([need("git", "git"), *who, *args], cwd=folder, env={}, check=True)


def _commit(folder):
    _git(folder, "add", "-A")
    _git(folder, "commit", "-q", "-m", "work")
