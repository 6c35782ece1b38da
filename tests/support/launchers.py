"""Each kind of launcher, installed on a scratch device."""

import json
import platform
import subprocess
import sys
from unittest import mock

from agentclient import worker_protocol
from agentclient.install import launcher
from deploy.packages import native_launcher
from deploy.packages.targets import TARGETS
from tests.support.processes import run
from tests.support.programs import need

# A relay that cannot decide by itself, and a launcher that waits however busy the machine is.
ONLY_WORKER = {"prelude": "sys.modules['agentclient.gate.gate'] = None", "MAX_SILENCE": 4}


def build_native(folder):
    """The launcher of the package for this machine."""
    here = {"darwin": "macos"}.get(sys.platform, sys.platform), platform.machine()
    [target] = (it for it in TARGETS.values() if (it.system, it.architecture) == here)
    native_launcher.build(target, folder / "native")
    return folder / "native"


def build_sanitized(folder):
    """The same source, which a memory error or undefined behaviour ends with a report."""
    checks = "-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"
    options = *native_launcher.WARNINGS, *checks, "-o", folder / "sanitized"
    run([need("cc", "gcc"), *options, native_launcher.SOURCE])
    return folder / "sanitized"


def install(machine, native=None, prelude="", **limits):
    """Without `native` it is the Python launcher. `limits` replace those of `worker_protocol`.

    `prelude` is Python that runs ahead of the relay.
    """
    for name, value in limits.items():
        prelude += f"\nfrom agentclient import worker_protocol; worker_protocol.{name} = {value}"
    escaped = prelude.replace("{", "{{").replace("}", "}}")
    program = launcher._PYTHON.replace("from agentclient", f"{escaped}\nfrom agentclient")
    with (
        mock.patch.object(launcher, "native_original", lambda: str(native or "")),
        mock.patch.object(launcher, "_PYTHON", program),
        mock.patch.dict(vars(worker_protocol), limits),
    ):
        launcher.install(machine)


def start(machine, *words, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    argv = [machine.launcher, *(words or ("cursor", "gate"))]
    return subprocess.Popen(argv, **pipes | {"bufsize": 0} | options)


def answer_of(process, payload=None):
    """Gives it the rest of its payload. It must print one answer and nothing else, and exit 0."""
    output, errors = process.communicate(payload, timeout=60)
    assert (process.returncode, errors or b"") == (0, b"")
    return json.loads(output)


def call(machine, payload, *words, **options):
    return answer_of(start(machine, *words, **options), payload)
