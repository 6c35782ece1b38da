"""The warm worker by itself. Commands are judged and never run."""

import contextlib
import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentclient import worker_protocol as protocol
from tests.support.policy import ScratchDevice, rule
from tests.support.processes import eventually
from tests.support.workers import warm

LONG = "ls -l src | wc -l; " * 25_000 + "old"


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path).enforce(rule("shell", program="old"))


def send(device, command, age=-60):
    """A call's connection. By default its deadline is far off, however busy the machine is."""
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(60)
    with contextlib.chdir(device.machine.state("workers")):
        connection.connect(f"{os.geteuid()}.sock")
    payload = device.payload("beforeShellExecution", command=command)
    started = b"%d" % (time.monotonic_ns() - int(age * 1e9))
    connection.sendall(protocol.encode(protocol.BUILD, b"cursor", payload, started, b""))
    return connection


def verdict(connection):
    with connection:
        try:
            output, _ = protocol.receive(connection, time.monotonic() + 60)
        except EOFError:
            return "declined"
    return json.loads(output)["permission"]


def test_a_new_release_is_in_force_from_the_next_call(device):
    with warm(device.machine) as pid:
        assert verdict(send(device, "new")) == "allow"
        first = pid()
        device.enforce(rule("shell", program="new"))
        assert (verdict(send(device, "new")), pid()) == ("deny", first)


def test_fifty_calls_at_once_each_get_their_own_answer(device):
    with warm(device.machine), ThreadPoolExecutor(50) as pool:
        verdict(send(device, "old"))
        calls = [send(device, command) for command in ("old", "ls") * 25]
        assert [*pool.map(verdict, calls)] == ["deny", "allow"] * 25


def test_while_it_judges_a_long_command_it_says_so_and_declines_other_calls(device):
    with warm(device.machine):
        long = send(device, LONG)
        for _ in range(6):
            assert long.recv(4) == protocol.STILL_JUDGING
        assert (verdict(send(device, "ls")), verdict(long)) == ("declined", "deny")
        assert verdict(send(device, "ls")) == "allow"


def test_it_does_not_begin_a_call_that_is_overdue(device):
    with warm(device.machine):
        assert verdict(send(device, "ls", age=5)) == "declined"


def test_a_call_that_outlasts_its_deadline_ends_the_worker(device):
    with warm(device.machine) as pid:
        verdict(send(device, "ls"))
        first = pid()
        eventually(lambda: pid() != first or not verdict(send(device, LONG, age=4.9)))
        assert verdict(send(device, "old")) == "deny"


def test_an_idle_worker_exits(device):
    with warm(device.machine, idle_seconds=1) as pid:
        assert verdict(send(device, "old")) == "deny"
        eventually(lambda: pid() is None)
