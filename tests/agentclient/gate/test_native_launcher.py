"""The native launcher under the sanitizers, on generated payloads, answers and settings.

A script stands in for the relay, and prints all that the relay would get.
"""

import json
import marshal
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentclient import files, relay
from agentclient import worker_protocol as protocol
from agentclient.machine import Machine
from tests.support.launchers import start
from tests.support.workers import request_on, stand_in

EXAMPLES = int(os.environ.get("POLICYHUB_TEST_LAUNCHER_EXAMPLES", 150))
RELAY = 'set -- $0; printf relay; [ "$2" -lt 0 ] || cat "/dev/fd/$2"; exec cat'
PIECES = st.sampled_from([b"{", b"}", b'"', b"\\", b"a", b"\xef\xbb\xbf", b"\0", b"x" * 200_000])
OBJECTS = st.dictionaries(st.text('{}"\\é'), st.text('{}"\\é')).map(json.dumps).map(str.encode)
FIELDS = st.binary(max_size=20) | st.sampled_from([b"0", b"1", b"-1", b"9" * 20, b"/", b"a" * 5000])


@pytest.fixture(scope="module")
def machine(sanitized, tmp_path_factory):
    machine = Machine("linux", str(tmp_path_factory.mktemp("device")))
    files.make_dirs(os.path.dirname(machine.launcher))
    shutil.copy(sanitized, machine.launcher)
    return machine


def usual_settings(machine):
    words = "build", machine.state("workers"), "30000", "60000", "/bin/sh", "-c", RELAY
    return "".join(f"{word}\0" for word in words).encode()


def launch(machine, payload, *words, settings=None):
    """Its exit code and output. It allocates nothing, so the slow search for leaks is off."""
    Path(f"{machine.launcher}.cfg").write_bytes(
        usual_settings(machine) if settings is None else settings
    )
    process = start(machine, *words, env={"ASAN_OPTIONS": "detect_leaks=0"})
    output, errors = process.communicate(payload, timeout=60)
    assert b"Sanitizer" not in errors and b"runtime error" not in errors, errors.decode()
    return process.returncode, output


@settings(max_examples=EXAMPLES)
@given(OBJECTS | st.lists(PIECES, max_size=12).map(b"".join))
def test_the_worker_gets_what_the_relay_would_read_and_the_relay_every_byte(machine, data):
    requests, reader = [], relay.PayloadReader()
    with stand_in(machine, lambda it: requests.append(request_on(it))):
        assert launch(machine, data) == (0, b"relay" + data)
    if len(data) < 4096:  # It is then read in one piece.
        is_whole = reader.feed(data)
        assert [it[2] for it in requests] == [reader.data()] * is_whole


@settings(max_examples=EXAMPLES)
@given(st.lists(FIELDS, max_size=4), st.integers(0, 60), st.integers(0, 4), st.binary(max_size=4))
def test_a_damaged_answer_is_printed_whole_or_left_to_the_relay(machine, rest, at, cut, junk):
    whole = protocol.encode(b"answer", *rest)
    sent = whole[:at] + junk + whole[at + cut :]

    def answer(connection):
        request_on(connection)
        connection.sendall(sent)
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)

    with stand_in(machine, answer):
        code, output = launch(machine, b"{}")
    assert code == 0
    if output != b"relay{}":
        assert marshal.dumps(output, 2) in sent
    elif sent == whole:
        assert rest[:1] not in ([b"0"], [b"1"]) or b"/" in rest or any(b"\0" in it for it in rest)


@settings(max_examples=EXAMPLES)
@given(st.integers(0, 90), st.integers(0, 200), st.lists(FIELDS, max_size=80), st.integers(0, 200))
def test_damaged_settings_and_any_number_of_words_do_no_harm(machine, at, cut, junk, words):
    # Only what stands before the relay's command is damaged, so that no other program can run.
    first = usual_settings(machine).partition(b"/bin/sh")[0]
    damaged = first[:at] + b"\0".join(junk) + first[at + cut :] + b"/bin/true\0"
    assert launch(machine, b"{}", *["gate"] * words, settings=damaged)[0] in (0, 1)


def test_an_answer_that_it_has_no_room_for_is_left_to_the_relay(machine):
    def answer(connection):
        request_on(connection)
        connection.sendall(protocol.encode(b"x" * 4 * protocol.MAX_PAYLOAD, b"0"))

    with stand_in(machine, answer):
        assert launch(machine, b"{}") == (0, b"relay{}")


@pytest.mark.parametrize("more", [b"word\0" * 100, b"x" * 70_000 + b"\0", b"no end"])
def test_settings_past_its_limits_are_refused(machine, more):
    assert launch(machine, b"{}", settings=usual_settings(machine) + more) == (1, b"")


@pytest.mark.parametrize(("agent", "said"), [("cursor", "allow"), ("claude", None)])
def test_without_its_settings_it_has_no_objection(machine, agent, said):
    files.remove(f"{machine.launcher}.cfg")
    done = subprocess.run(
        [machine.launcher, agent, "gate"], input=b"x" * 10**6, capture_output=True
    )
    answer = json.loads(done.stdout)
    assert (done.returncode, answer.get("permission")) == (0, said)


def test_the_relay_does_not_judge_a_payload_of_which_a_part_was_not_handed_over():
    carried, writing_end = os.pipe()
    os.write(writing_end, b'{"command": "ls"}')
    os.close(writing_end)
    for descriptor in (carried, -1):
        reader = relay.PayloadReader()
        reader.read_carried(descriptor, 100)
        assert reader.fault == "the payload could not be read"
