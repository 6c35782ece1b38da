"""The per-user helper, and what the service makes of its answers."""

import json
import os
import sys
import threading
import time

import msgspec
import pytest

from agentclient.engine import store
from agentclient.install import layers
from agentclient.install.accounts import accounts
from agentclient.install.users import (
    deadlines,
    helper_client,
    helper_start,
    reply_limits,
)
from agentclient.install.users.messages import HelperReply, HelperRequest, merge_replies
from agentclient.policy.messages import ForeignHook
from tests.agentclient.install.policies import EVERY_LAYER, policy
from tests.agentclient.install.test_layers import FOREIGN, marks, put, states
from tests.support.processes import eventually

RULES = policy(*EVERY_LAYER)


def helper_dir(laptop):
    return laptop.root / "var/lib/policyhub/users/dev"


def codes(outcome):
    return [problem.code for problem in outcome.problems]


@pytest.fixture
def impostor(monkeypatch):
    """Runs a program in place of dev's helper. `order` is the digest that its receipt needs."""
    real = helper_start.helper_command

    def install(program):
        start = (
            "import hashlib, json, sys, time\n"
            "order = hashlib.sha256(sys.stdin.buffer.readline().strip()).hexdigest()\n"
        )
        fake = [sys.executable, "-c", start + program]
        monkeypatch.setattr(
            helper_start,
            "helper_command",
            lambda at, *who: fake if at.endswith("dev") else real(at, *who),
        )

    return install


@pytest.fixture
def signed_out(laptop, monkeypatch):
    """The service cannot act as the developer, as on Windows. Returns their helper's folder."""
    account = accounts(laptop.machine)[0]._replace(id=str(os.geteuid()))
    monkeypatch.setattr(layers, "accounts", lambda *_: [account])
    monkeypatch.setattr(helper_client.user_process, "identity_of", lambda *_: None)
    return helper_dir(laptop).with_name(account.id)


@pytest.mark.parametrize(
    "program",
    [
        "pass",
        "print('[' * 100_000)",
        "print(json.dumps({'order': 'another'}))",
        "print(json.dumps({'order': order, 'results': [{'layer': '\\ud800'}]}))",
        "print(json.dumps({'order': order, 'found': ['x' * 3_000_000]}))",
        "while True: sys.stdout.write('x' * 65536)",
        "time.sleep(600)",
    ],
)
def test_a_helper_with_no_valid_answer_is_named_and_costs_nobody_else(
    laptop, impostor, monkeypatch, program
):
    if "sleep" in program:
        monkeypatch.setattr(helper_client, "HELPER_SECONDS", 10)
    other = laptop.home.with_name("other")
    other.mkdir()
    impostor(program)
    outcome = layers.apply(laptop.machine, RULES)
    assert (codes(outcome), states(outcome)["user"]) == (["helper-unanswered"], "failed")
    assert "of dev" in outcome.warnings[0] and "dev" not in repr(outcome.problems)
    assert marks(other / ".cursor/hooks.json") == ["personal/say"]


def test_whatever_a_receipt_holds_the_report_stays_small_and_valid(laptop, impostor):
    impostor(
        """
text = lambda n: f"{n}\\0\\ud800" + '"' * 300
names = "agent layer event program digest".split()
hooks = [{name: text(n) for name in names} for n in range(300)]
result = {"layer": "user", "path": "p", "state": "failed", "warning": "w"}
results = [result | {"cause": text(n)} for n in range(1100)]
omitted = {"foreign_hooks": 10**40}
print(json.dumps({"order": order, "foreign_hooks": hooks, "results": results, "omitted": omitted}))
"""
    )
    outcome = layers.apply(laptop.machine, RULES)
    assert codes(outcome) == ["user-file-skipped"] and outcome.foreign_hooks
    assert len(msgspec.json.encode(outcome)) < 1024 * 1024
    assert outcome.foreign_hooks_omitted < 2**63
    assert outcome.warnings[20:] == ["And 980 more warnings about the files of dev."]


def test_a_field_that_is_added_later_is_bounded_too():
    class Later(HelperReply):
        seen: dict[str, list[tuple[str, float]]] = {}

    seen = {"k" * 999: [["é" * 150, float("nan")]] * 1001}
    [(key, items)] = reply_limits.decode(json.dumps({"seen": seen}).encode(), Later).seen.items()
    assert (key, items) == ("k" * 197 + "...", [("é" * 98 + "...", 0)] * 1000)


def test_a_list_that_is_cut_says_how_much_it_lost():
    hooks = [
        ForeignHook(agent="cursor", layer="user", event="stop", program="x", digest=str(number))
        for number in range(1200)
    ]
    receipt = merge_replies(
        HelperRequest(), [HelperReply(foreign_hooks=hooks[:700]), HelperReply(foreign_hooks=hooks)]
    )
    assert (receipt.foreign_hooks, receipt.foreign_hooks_omitted) == (hooks[:200], 1000)


SPOILERS = {
    "pipe": os.mkfifo,
    "folder": os.mkdir,
    "link": lambda path: path.symlink_to("/dev/zero"),
    "huge": lambda path: path.write_text(json.dumps({"order": "x" * 3_000_000})),
}


@pytest.mark.parametrize("spoil", SPOILERS)
def test_a_spoilt_reply_in_the_helpers_folder_changes_nothing(laptop, spoil):
    layers.apply(laptop.machine, RULES)
    for name in ("receipt.json", "visits.json"):
        (helper_dir(laptop) / name).unlink()
        SPOILERS[spoil](helper_dir(laptop) / name)
    laptop.user_file.unlink()
    assert layers.apply(laptop.machine, RULES).problems == []
    assert marks(laptop.user_file) == ["personal/say"]


@pytest.mark.parametrize("spoil", SPOILERS)
def test_a_spoilt_receipt_of_a_user_who_is_out_of_reach_counts_as_none(laptop, signed_out, spoil):
    layers.apply(laptop.machine, RULES)
    SPOILERS[spoil](signed_out / "receipt.json")
    assert states(layers.apply(laptop.machine, RULES))["user"] == "pending"


def test_the_next_hook_starts_a_helper_that_the_service_could_not(laptop, signed_out):
    assert states(layers.apply(laptop.machine, RULES))["user"] == "pending"
    store.save(laptop.machine, RULES)
    assert laptop.cursor().tool("Read", file_path="a").permission == "allow"
    eventually(lambda: states(layers.apply(laptop.machine, RULES))["user"] == "written")
    assert marks(laptop.user_file) == ["personal/say"]
    laptop.user_file.unlink()
    laptop.cursor().tool("Read", file_path="a")
    eventually(laptop.user_file.exists)


def test_a_pipe_for_an_index_is_named_and_costs_no_other_file(laptop):
    bad, good = laptop.repository("a"), laptop.repository("b")
    os.mkfifo(bad / ".git/index")
    outcome = layers.apply(laptop.machine, RULES, [("0", str(bad)), ("0", str(good))])
    assert "index is unreadable" in outcome.problems[0].detail and str(bad) in outcome.warnings[0]
    assert marks(good / ".cursor/hooks.json") == ["shop/say"]


def test_a_workspace_is_visited_again_after_an_hour_though_nothing_watched_changed(laptop):
    shop = laptop.repository()
    layers.apply(laptop.machine, RULES, [("0", str(shop))])
    os.mkfifo(shop / ".git/index")
    assert layers.apply(laptop.machine, RULES).problems == []
    notes = json.loads((helper_dir(laptop) / "visits.json").read_text())
    aged = {name: note | {"time": note["time"] - 3600} for name, note in notes.items()}
    (helper_dir(laptop) / "visits.json").write_text(json.dumps(aged))
    assert codes(layers.apply(laptop.machine, RULES)) == ["project-file-skipped"]


def test_a_file_that_two_workspaces_share_is_counted_once(laptop):
    shop = laptop.repository()
    put(shop / "web/.cursor/hooks.json", FOREIGN)
    outcome = layers.apply(laptop.machine, RULES, [("0", str(shop)), ("0", str(shop / "web"))])
    assert outcome.agents[0].layers[-1].files == 2


def test_root_does_not_write_in_another_users_repository_for_its_own_hook(owned_laptop):
    shop = owned_laptop.repository().rename(owned_laptop.root / "shop")
    os.chown(shop, 4242, 4242)
    outcome = layers.apply(owned_laptop.machine, RULES, [("0", str(shop))])
    assert "another user's folder" in outcome.warnings[0] and not (shop / ".cursor").exists()


def test_jobs_that_hang_keep_no_other_from_its_turn(monkeypatch):
    monkeypatch.setattr(deadlines, "WAIT_SECONDS", 1)
    never = threading.Event()
    jobs = dict.fromkeys(range(50), never.wait) | {"last": lambda: "done"}
    try:
        assert deadlines.run(jobs, time.monotonic() + 30) == ({"last": "done"}, [*range(50)])
        assert deadlines.run(jobs, time.monotonic()) == ({}, [])
    finally:
        never.set()
