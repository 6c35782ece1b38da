"""Today's files replace the first release's, as pip does it, under its launcher and its worker.

The old modules are named in text that the first release's own code runs.
"""

import json
import shutil
import subprocess
import sys

from tests.support import format_1, launchers
from tests.support.policy import ScratchDevice, policy, rule
from tests.support.processes import environment, eventually
from tests.support.programs import CHECKOUT

OLD_SERVICE = """
import json, sys, threading
import agentclient.workers as pool
from agentclient.engine import store
from agentclient.install import launcher
from agentclient.ledger import spool
from agentclient.machine import Machine

machine, stopping = Machine("linux", sys.argv[1]), threading.Event()
store.save(machine, json.loads(sys.argv[2]))
spool.prepare(machine)
launcher.install(machine)
threading.Thread(target=pool.Workers(machine).run, args=[stopping]).start()
sys.stdin.read()
stopping.set()
"""
# A relay that cannot decide by itself, and that waits for the worker however busy the machine is.
PATIENT = "relay.WORKER_PATIENCE = getattr(relay, 'protocol', relay).MAX_SILENCE = 4\n"
ONLY_WORKER = PATIENT + "sys.modules['agentclient.gate'] = None\n"


def test_an_older_launcher_and_worker_change_no_verdict(tmp_path):
    (site := tmp_path / "site").mkdir()
    format_1.extract(site, "agentclient")
    device = ScratchDevice(tmp_path / "laptop")
    rules = policy(rule("shell", program="old"), rule("file", id="keys", paths="**/*.pem"))

    def verdict(prelude, event, **own):
        with open(device.machine.launcher) as file:
            launcher = file.read().replace("relay.main(", prelude + "relay.main(")
        argv = [sys.executable, "-I", "-S", "-c", launcher, "cursor", "gate"]
        done = subprocess.run(argv, input=device.payload(event, **own), capture_output=True)
        return json.loads(done.stdout).get("user_message", "allowed").splitlines()[0]

    argv = [sys.executable, "-c", OLD_SERVICE, device.machine.root, json.dumps(rules)]
    with subprocess.Popen(argv, cwd=site, env=environment(PYTHONPATH=site), stdin=subprocess.PIPE):
        eventually(lambda: [*(tmp_path / "laptop").rglob("*.sock")])
        # The worker has now loaded what a file takes, and nothing of what a command takes.
        eventually(lambda: "base/keys" in verdict(ONLY_WORKER, "beforeReadFile", file_path="a.pem"))
        shutil.rmtree(site / "agentclient")
        shutil.copytree(CHECKOUT / "agentclient", site / "agentclient")
        said = [verdict(PATIENT, "beforeShellExecution", command=it) for it in ("ls", "old", "ls")]
    assert said == ["allowed", "Blocked by policy base/rule.", "allowed"]


def test_the_first_releases_worker_changes_no_verdict_of_todays_launchers(tmp_path, kind):
    """A package's upgrade writes the launcher before it restarts the service."""
    (site := tmp_path / "site").mkdir()
    format_1.extract(site, "agentclient")
    device = ScratchDevice(tmp_path / "laptop")
    argv = [sys.executable, "-c", OLD_SERVICE, device.machine.root, json.dumps(policy())]
    with subprocess.Popen(argv, cwd=site, env=environment(PYTHONPATH=site), stdin=subprocess.PIPE):
        eventually(lambda: [*(tmp_path / "laptop").rglob("*.sock")])
        launchers.install(device.enforce(rule("shell", program="old")).machine, kind, MAX_SILENCE=4)
        payloads = [device.payload("beforeShellExecution", command=it) for it in ("old", "ls")]
        said = [launchers.call(device.machine, it)["permission"] for it in payloads]
    assert (said, len(device.records())) == (["deny", "allow"], 2)
