"""What the Python launcher and the native one both do. Commands are judged and never run."""

import fcntl
import os
import signal
import socket
import sys
import termios
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

from agentclient import worker_protocol as protocol
from agentclient.engine import store
from agentclient.install import launcher
from policyhub import authoring
from tests.support import launchers
from tests.support.launchers import ONLY_WORKER, answer_of, call, start
from tests.support.packs import all_packs
from tests.support.policy import ScratchDevice, rule
from tests.support.processes import eventually
from tests.support.workers import request_on, stand_in, warm

SHELL = "beforeShellExecution"
BOM = "\ufeff".encode()
FROM_WORKER = b'{"permission": "from the worker"}\n'


@pytest.fixture
def device(tmp_path, kind):
    device = ScratchDevice(tmp_path).enforce(rule("shell", program="old"))
    launchers.install(device.machine, kind)
    return device


def verdict(device, command, **options):
    return call(device.machine, device.payload(SHELL, command=command), **options)["permission"]


def give(process, data):
    """Write to the launcher, and wait until it has read that."""
    process.stdin.write(data)
    eventually(lambda: not any(fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4))))


def test_the_worker_and_the_relay_give_the_same_answers(device, kind):
    device.enforce(all_packs(), rule("file", paths="*"), rule("mcp", id="mcp"))
    payloads = [it.read_bytes() for it in sorted((Path(__file__).parent / "payloads").iterdir())]
    payloads += [device.payload(SHELL, command=text) for text in ("git push -f", "ls", "'")]
    alone = [call(device.machine, payload) for payload in payloads]
    launchers.install(device.machine, kind, **ONLY_WORKER)
    with warm(device.machine):
        assert [call(device.machine, payload) for payload in payloads] == alone
    assert {answer.get("permission") for answer in alone} >= {"allow", "deny"}
    assert len(device.records()) == 2 * len(payloads)


@pytest.mark.parametrize("has_worker", [False, True])
def test_a_payload_behind_boms_is_answered_though_stdin_never_closes(device, kind, has_worker):
    launchers.install(device.machine, kind, **ONLY_WORKER if has_worker else {})
    payload = device.payload(SHELL, command='old "}" \\', note="\\")
    with warm(device.machine) if has_worker else nullcontext():
        for before in (b"", BOM + BOM, BOM.decode("cp1252").encode(), b"???"):
            with start(device.machine) as process:
                process.stdin.write(before + payload + b"\r\n")
                assert process.wait(60) == 0
                assert b"base/rule" in process.stdout.read()


def test_a_payload_that_never_ends_is_answered_at_the_deadline(device, kind):
    launchers.install(device.machine, kind, DEADLINE=0.5)
    agent, stdin = socket.socketpair()
    agent.sendall(b'{"hook_event_name": "beforeShellExecution", "comm')
    with agent, stdin, stand_in(device.machine, request_on):
        answer = answer_of(start(device.machine, stdin=stdin))
    assert "no answer within the limit" in answer["user_message"]
    assert [record["point"] for record in device.records()] == [SHELL]


@pytest.mark.parametrize("size", [100_000, protocol.MAX_PAYLOAD, 32 * 2**20 - 1000, 33 * 2**20])
def test_nothing_is_lost_of_a_large_payload_that_no_worker_takes(device, size):
    payload = device.payload(SHELL, padding="x" * size, command="old")
    with stand_in(device.machine, request_on):
        said = call(device.machine, payload)["user_message"]
    assert ("32 MB" if size > 32 * 2**20 else "base/rule") in said


def test_nothing_is_lost_of_a_payload_that_comes_slowly_to_a_non_blocking_stdin(device, kind):
    launchers.install(device.machine, kind, MAX_SILENCE=0.02)
    payload = device.payload(SHELL, command='old \\" {')
    cut = payload.index(b"\\") + 1
    with stand_in(device.machine, request_on):
        process = start(device.machine, preexec_fn=lambda: os.set_blocking(0, False))
        give(process, payload[:cut])
        time.sleep(0.1)
        assert "base/rule" in answer_of(process, payload[cut:])["user_message"]


@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP, "outdated"])
def test_a_dead_hung_or_outdated_worker_changes_no_verdict_and_is_replaced(
    device, kind, harm, monkeypatch
):
    monkeypatch.setattr("agentclient.gate.worker_pool.TICK", 0.5)
    with warm(device.machine) as pid:
        launchers.install(device.machine, kind, **ONLY_WORKER)
        verdict(device, "ls")
        first = pid()
        if harm == "outdated":
            launchers.install(device.machine, kind, BUILD=b"newer")
        else:
            launchers.install(device.machine, kind)
            os.kill(first, harm)
        assert (verdict(device, "old"), verdict(device, "ls")) == ("deny", "allow")
        eventually(lambda: pid() != first)
        launchers.install(device.machine, kind, **ONLY_WORKER)
        eventually(lambda: verdict(device, "old") == "deny")
    assert len(device.records()) == 4


@pytest.mark.parametrize("sent", [0, 3, 12, -1])
def test_a_worker_that_dies_in_mid_answer_changes_no_verdict(device, sent):
    def die(connection):
        request_on(connection)
        connection.sendall(protocol.encode(FROM_WORKER, b"0")[:sent])

    with stand_in(device.machine, die):
        assert verdict(device, "old") == "deny"
    assert len(device.records()) == 1


def test_it_waits_for_a_worker_that_is_still_judging_but_not_past_the_deadline(device, kind):
    def judge_slowly(connection):
        request_on(connection)
        for _ in range(25):
            connection.sendall(protocol.STILL_JUDGING)
            time.sleep(0.05)
        connection.sendall(protocol.encode(FROM_WORKER, b"0"))

    with stand_in(device.machine, judge_slowly):
        launchers.install(device.machine, kind, MAX_SILENCE=1, DEADLINE=60)
        assert verdict(device, "ls") == "from the worker"
        launchers.install(device.machine, kind, MAX_SILENCE=1, DEADLINE=0.2)
        said = call(device.machine, device.payload(SHELL, command="ls"))["user_message"]
    assert "no answer within the limit" in said


def test_it_lingers_and_confirms_unless_it_sees_a_folder_that_the_worker_does_not(device, kind):
    launchers.install(device.machine, kind, MAX_SILENCE=4)
    unseen, heard = [bytes(device.workspace / "gone"), bytes(device.workspace)], []

    def answer(connection):
        request_on(connection)
        connection.sendall(protocol.encode(FROM_WORKER, b"200", *unseen))
        heard.append(connection.recv(1))

    with stand_in(device.machine, answer):
        assert verdict(device, "old") == "deny"
        unseen.pop()
        started = time.monotonic()
        assert verdict(device, "old") == "from the worker"
        assert time.monotonic() - started >= 0.2
    assert heard == [b"", protocol.PRINTED]


def test_a_relay_that_takes_over_is_the_same_call_as_the_workers(device, kind):
    """Or the worker could take the developer's pass away from it."""
    spy = (
        "import os; from agentclient.gate.gate import Gate\n"
        "Gate.answer = lambda _, it: os.write(1, b'%r' % it.started) and os._exit(0)"
    )
    launchers.install(device.machine, kind, spy, MAX_SILENCE=4)
    requests = []
    with stand_in(device.machine, lambda it: requests.append(request_on(it))):
        started = call(device.machine, b"{}")
    assert [int(request[3]) / 1e9 for request in requests] == [started]


@pytest.mark.parametrize("has_worker", [False, True])
def test_a_hostile_environment_changes_no_verdict(device, kind, tmp_path, has_worker):
    launchers.install(device.machine, kind, **ONLY_WORKER if has_worker else {})
    (trap := tmp_path / "trap").mkdir()
    for name in ("agentclient.py", "sitecustomize.py", "marshal.py", "policyhub-hook.cfg"):
        (trap / name).write_text("raise SystemExit(3)")
    (trap / "link").symlink_to(device.machine.launcher)
    env = dict.fromkeys(("PATH", "PYTHONPATH", "PYTHONHOME", "TMPDIR", "PWD"), str(trap))
    env |= {"HOME": b"/\xff" * 50_000, "LC_ALL": "xx", "PYTHONINSPECT": "1"}

    def spoil():
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        os.umask(0o777)
        os.close(2)

    with warm(device.machine) if has_worker else nullcontext():
        options = {"env": env, "cwd": trap, "preexec_fn": spoil, "executable": trap / "link"}
        assert (verdict(device, "old", **options), verdict(device, "ls", **options)) == (
            "deny",
            "allow",
        )


def test_limits_that_allow_no_thread_change_no_verdict(device, kind):
    refuse = "import _thread; _thread.stack_size(1 << 50)"
    launchers.install(device.machine, kind, refuse)
    assert verdict(device, "old") == "deny"


@pytest.mark.parametrize("has_worker", [False, True])
@pytest.mark.parametrize("closed", ["by the agent", "from the start"])
def test_a_call_is_recorded_once_if_nobody_takes_the_answer(device, kind, has_worker, closed):
    launchers.install(device.machine, kind, **ONLY_WORKER if has_worker else {})
    options = {"preexec_fn": lambda: os.close(1)} if closed == "from the start" else {}
    with warm(device.machine) if has_worker else nullcontext():
        with start(device.machine, **options) as process:
            process.stdout.close()
            process.stdin.write(device.payload(SHELL, command="old"))
        assert process.returncode == 0
    assert [record["verdict"] for record in device.records()] == ["deny"]


@pytest.mark.parametrize("step", ["upgrade", "uninstall"])
def test_an_upgrade_or_uninstall_in_mid_call(device, kind, sanitized, step):
    launchers.install(device.machine, kind, MAX_SILENCE=30, DEADLINE=60)
    payload = device.payload(SHELL, command="old")
    with stand_in(device.machine, request_on):
        process = start(device.machine)
        give(process, payload[:20])
        if step == "upgrade":
            launchers.install(device.machine, None if kind else sanitized, BUILD=b"newer")
        else:
            launcher.make_inert(device.machine)
            store.clear(device.machine)
        answers = answer_of(process, payload[20:]), call(device.machine, payload)
    assert {it["permission"] for it in answers} == {"deny" if step == "upgrade" else "allow"}


def test_without_its_python_it_fails_so_that_fail_closed_holds(device, kind, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no such/python")
    launchers.install(device.machine, kind)
    with start(device.machine) as process:
        output, errors = process.communicate(b"{}")
    assert (process.returncode != 0, output, bool(errors)) == (True, b"", True)


def test_a_sets_own_hook_gets_the_payload_and_no_worker_is_asked(device):
    hooks = "hooks: {beforeShellExecution: [{id: h, script: a.sh, os: linux}]}"
    script = "scripts: {a.sh: 'grep -q tool && exit 2'}"
    text = f"schema: 1\nname: base\nlayer: enterprise\n{hooks}\n{script}"
    device.enforce(authoring.check(text).release)
    asked = []
    with stand_in(device.machine, asked.append):
        payload = device.payload(SHELL, command="tool")
        answer = call(device.machine, payload, "cursor", "hook", "base/h")
    assert (answer["permission"], asked) == ("deny", [])
