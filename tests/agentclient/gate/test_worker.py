import os
import signal
from pathlib import Path

import pytest

from tests.support.packs import all_packs
from tests.support.policy import ScratchDevice, rule
from tests.support.processes import eventually
from tests.support.workers import warm

# A relay that cannot decide by itself, and that waits for the worker however busy the machine is.
ONLY_WORKER = """
from agentclient import relay
relay.WORKER_TIMEOUT = 4
sys.modules['agentclient.gate.gate'] = None
"""


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path).enforce(rule("shell", program="old"))


def verdict(device, command, prelude=""):
    payload = device.payload("beforeShellExecution", command=command)
    return device.launch(payload, prelude=prelude).get("permission")


def test_both_paths_give_the_same_answers(device):
    device.enforce(all_packs(), rule("file", paths="*"), rule("mcp", id="mcp"))
    payloads = [
        file.read_bytes() for file in sorted((Path(__file__).parent / "payloads").iterdir())
    ]
    payloads += [
        device.payload("beforeShellExecution", command=text) for text in ("git push -f", "ls", "'")
    ]
    alone = [device.launch(payload) for payload in payloads]
    with warm(device.machine):
        assert [device.launch(payload, prelude=ONLY_WORKER) for payload in payloads] == alone
    assert {answer.get("permission") for answer in alone} >= {"allow", "deny"}
    assert len(device.records()) == 2 * len(payloads)


def test_a_new_release_is_in_force_from_the_next_call(device):
    with warm(device.machine) as pid:
        assert verdict(device, "new", ONLY_WORKER) == "allow"
        first = pid()
        device.enforce(rule("shell", program="new"))
        assert (verdict(device, "new", ONLY_WORKER), pid()) == ("deny", first)


@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP, "outdated"])
def test_a_dead_hung_or_outdated_worker_changes_no_verdict_and_is_replaced(device, harm):
    with warm(device.machine) as pid:
        verdict(device, "ls", ONLY_WORKER)
        first, prelude = pid(), ""
        if harm == "outdated":
            prelude = "import agentclient; agentclient.__version__ = 'newer'"
        else:
            os.kill(first, harm)
        assert (verdict(device, "old", prelude), verdict(device, "ls", prelude)) == (
            "deny",
            "allow",
        )
        eventually(lambda: pid() != first)
        assert verdict(device, "old", ONLY_WORKER) == "deny"
    assert len(device.records()) == 4


def test_an_idle_worker_exits(device):
    with warm(device.machine, idle_seconds=1) as pid:
        assert verdict(device, "old", ONLY_WORKER) == "deny"
        eventually(lambda: pid() is None)
