"""Starting the project's commands as real processes."""

import os
import resource
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

BIN = Path(sys.executable).parent


def environment(**extra):
    """The caller's environment, without any server settings of their own."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("POLICYHUB_", "DJANGO_")) and not name.lower().endswith("_proxy")
    }
    return inherited | {name: str(value) for name, value in extra.items()}


def run(argv, *, check=True, **options):
    options.setdefault("env", environment())
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    if check:
        assert done.returncode == 0, f"{argv} exited {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def capped():
    """As `preexec_fn`, a cap on the child's memory."""
    resource.setrlimit(resource.RLIMIT_AS, (700 << 20, 700 << 20))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, what="the condition", seconds=90):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{what} did not come within {seconds} s"
        time.sleep(0.1)
    return value


def stop(process):
    process.terminate()
    try:
        process.wait(15)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


@contextmanager
def service(laptop):
    log = laptop.root / "service.log"
    with log.open("wb") as file:
        process = subprocess.Popen(
            [*laptop.argv, "run"], env=environment(), stdin=subprocess.DEVNULL, stderr=file
        )
    try:
        yield process
    finally:
        stop(process)
    assert process.returncode == 0 and "Traceback" not in log.read_text(), log.read_text()
