"""From process start to the answer's arrival. The commands are judged and never run."""

import os
import signal
import subprocess
import sys
import time
from statistics import median

from tests.benchmarks.figures import p95, say, seconds
from tests.support import launchers
from tests.support.packs import all_packs
from tests.support.policy import ScratchDevice, repository, rule
from tests.support.workers import warm

ROUNDS = 200
BASELINE = [sys.executable, "-I", "-S", "-c", "pass"]
COMMANDS = ["cd src && git status && npm test 2>&1 | tail -20", "git push --force origin main"]


def timed(argv, payload):
    """The milliseconds until the answer arrives, and until the process has ended."""
    started = time.perf_counter()
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as process:
        if payload:
            process.stdin.write(payload)
        process.stdin.close()
        answer = process.stdout.readline()
        taken = time.perf_counter() - started
    assert not payload or answer.startswith(b"{")
    return 1000 * taken, 1000 * (time.perf_counter() - started)


def until_answer(argv, payload):
    return timed(argv, payload)[0]


def hook(device):
    return [device.machine.launcher, "cursor", "gate"]


def compare(what, device, target):
    payloads = {
        "allowed": device.payload("beforeShellExecution", command=COMMANDS[0]),
        "denied": device.payload("beforeShellExecution", command=COMMANDS[1]),
        "file read": device.payload("beforeReadFile", file_path="src/app.py", content="x" * 4000),
    }
    for name, payload in payloads.items():
        rounds = [
            (until_answer(BASELINE, b""), *timed(hook(device), payload)) for _ in range(ROUNDS)
        ]
        bare, ours, ended = map(median, zip(*rounds, strict=True))
        figure = f"{ours:.1f} ms (p95 {p95([it[1] for it in rounds]):.1f}), "
        figure += f"{ours / bare:.2f} x {bare:.1f} ms, {ended / bare:.2f} to its exit"
        say(f"{what}, {name}", figure, ours <= target * bare)


def whole_action(what, device):
    tool = {"tool_name": "Shell", "tool_input": {"command": COMMANDS[0]}}
    payloads = [
        device.payload("preToolUse", **tool),
        device.payload("beforeShellExecution", command=COMMANDS[0]),
        device.payload("postToolUse", **tool, tool_output='{"exitCode": 0, "output": "ok"}'),
    ]

    def all_hooks():
        for payload in payloads:
            subprocess.run(hook(device), input=payload, capture_output=True, env={})

    taken = [1000 * seconds(all_hooks) for _ in range(ROUNDS // 2)]
    say(
        f"{what}, a shell action's three hooks to exit",
        f"{median(taken):.1f} ms (p95 {p95(taken):.1f})",
    )


def growth(device):
    def write(size):
        file = {"file_path": "a.py", "content": "total = price * count\n" * (size // 22)}
        return device.payload("preToolUse", tool_name="Write", tool_input=file)

    def shell(size):
        return device.payload("beforeShellExecution", command="ls -l src | wc -l; " * (size // 19))

    for make, size in ((write, 2_000_000), (shell, 50_000)):
        small, large = (
            median(until_answer(hook(device), make(n)) for _ in range(5)) for n in (size, 10 * size)
        )
        figure = f"{small:.0f} ms, then {large:.0f} ms: {large / small:.1f} x"
        say(f"{make.__name__} of {size:,} bytes, then ten times that", figure, large <= 10 * small)


def many_rules():
    for n in range(500):
        yield rule("shell", id=f"s{n}", program=f"tool{n}", flags="--force")
        yield rule("shell", id=f"a{n}", program=f"cloud{n % 20}", args=[f"verb{n}"])
        yield rule("file", id=f"f{n}", paths=f"**/private{n}/**")
        yield rule("text", id=f"t{n}", regex=f"token{n}_[a-z0-9]{{20}}")


def long_command(device):
    """One that takes longer than a worker may be silent. Judged twice, it would cost that more."""
    payload = device.payload("beforeShellExecution", command="ls -l src | wc -l; " * 13_000)
    return median(until_answer(hook(device), payload) for _ in range(9))


def main(folder):
    device = ScratchDevice(folder / "laptop").enforce(all_packs())
    repository(device.workspace, origin="git@git.example.com:acme/shop.git")
    launchers.install(device.machine)
    compare("Python launcher, in process", device, 2.5)
    with warm(device.machine):
        compare("Python launcher, warm worker", device, 1.4)
        whole_action("Python launcher, warm", device)

    launchers.install(device.machine, launchers.build_native(folder))
    compare("in process", device, 2.5)
    whole_action("in process", device)
    growth(device)
    alone = long_command(device)
    with warm(device.machine) as pid:
        compare("warm worker", device, 0.25)
        whole_action("warm worker", device)
        taken = long_command(device)
        figure = f"{taken:.0f} ms, and {alone:.0f} ms in process"
        say("warm worker, a command of 250 kB", figure, taken < alone + 150)
        device.enforce(all_packs(), *many_rules())
        compare("warm worker and 2,000 more rules", device, 0.25)
        for name, harm in (("hung", signal.SIGSTOP), ("killed", signal.SIGKILL)):
            os.kill(pid(), harm)
            taken = until_answer(
                hook(device), device.payload("beforeShellExecution", command=COMMANDS[1])
            )
            say(f"a {name} worker", f"{taken:.0f} ms", taken < 500)
