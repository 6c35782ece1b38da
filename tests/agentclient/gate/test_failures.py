"""The gate always gives one answer, whatever it is sent. Commands are judged and never run."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentclient import relay
from agentclient.errors import LimitError
from agentclient.shell import effects
from agentclient.shell.analysis import analyse
from tests.support.packs import all_packs
from tests.support.policy import ScratchDevice, rule
from tests.support.processes import capped

SHELL = "beforeShellExecution"
SAMPLES = [file.read_bytes() for file in sorted((Path(__file__).parent / "payloads").iterdir())]
PIECES = [
    *"'\"`\\$(){}[]<>|&;#\n\t   =*?~!@,.:-%^\ud800\0",
    *"$( ${ $(( << <<- <<< E @' '@ a= $a f() 1..9".split(),
    *"rm -rf ,git push ,cd ,for a in ,do ,done,if ,then ,fi,case ,esac,eval ,\nE\n".split(","),
    *"sh -c ,xargs ,find . -exec ,env ,sudo ,pwsh -Command ,cmd /c ,python3 -c ".split(","),
]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    return ScratchDevice(tmp_path_factory.mktemp("device")).enforce(all_packs())


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        (lambda: "x" * (33 << 20), "32 MB"),
        (lambda: "x" * (1 << 20) + "x", "1 MB"),
        (lambda: "$(" * 65 + ")" * 65, "64 levels"),
        (lambda: "a=xxxxxxxx;" + "a=$a$a;" * 40, "16 MB"),
    ],
)
def test_a_limit_is_named_under_a_memory_cap(guarded, command, limit):
    answer = guarded.launch(guarded.payload(SHELL, command=command()), preexec_fn=capped)
    assert answer["permission"] == "deny" and limit in answer["user_message"]


def test_on_error_applies_only_where_a_rule_could_have(tmp_path):
    device, deep = ScratchDevice(tmp_path), "$(" * 99 + ")" * 99
    assert (
        device.enforce(rule("shell", program="x"), on_error="allow").shell(deep)["permission"]
        == "allow"
    )
    assert device.enforce(rule("subagent", types="x")).ask(SHELL)["permission"] == "allow"
    assert device.enforce(rule("shell", program="x")).ask(SHELL)["permission"] == "deny"


def test_fifty_hooks_at_once_are_all_answered_and_recorded(tmp_path):
    device = ScratchDevice(tmp_path).enforce(rule("shell", program="tool"))
    with ThreadPoolExecutor(50) as pool:
        answers = list(
            pool.map(device.launch, (device.payload(SHELL, command=f"tool {n}") for n in range(50)))
        )
    assert {answer["permission"] for answer in answers} == {"deny"}
    assert len({record["subject"] for record in device.records()}) == 50


def test_heavy_imports_stay_off_the_hooks_path(guarded):
    argv = guarded.argv()
    payload = guarded.payload(SHELL, command="cd src && git push --force origin main | tee log")
    done = subprocess.run(
        [argv[0], "-X", "importtime", *argv[1:]], input=payload, capture_output=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "agentclient.engine.decide" in imported
    heavy = "click dataclasses enum hashlib json msgspec pathlib re subprocess tuf typing".split()
    assert imported.isdisjoint(heavy)
    assert imported.isdisjoint(["agentclient.hook_files", "agentclient.install"])


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join),
    st.sampled_from(["bash", "powershell", "cmd"]),
)
def test_any_line_is_analysed_or_refused_by_a_limit(line, dialect):
    try:
        analysis = analyse(
            line,
            dialect=dialect,
            cwd="/w",
            home="/h",
            os="linux" if dialect == "bash" else "windows",
        )
    except LimitError as error:
        assert "limit" in str(error)
    else:
        assert all(use.path for command in analysis.commands for use in effects.files(command))


@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), st.integers(0, 600), st.integers(0, 9), st.binary(max_size=6))
def test_a_damaged_payload_gets_an_answer_and_no_internal_error(guarded, sample, at, cut, junk):
    assert "internal error" not in str(guarded.send(sample[:at] + junk + sample[at + cut :]))


@given(st.dictionaries(st.text('{}"\\a'), st.text('{}"\\a')), st.integers(1, 9))
def test_a_payloads_end_is_found_however_it_is_cut_up(value, size):
    data, reader = json.dumps(value).encode(), relay.PayloadReader()
    ends = [reader.feed(data[at : at + size]) for at in range(0, len(data), size)]
    assert ends == [False] * (len(ends) - 1) + [True]
