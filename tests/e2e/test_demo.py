import re
import shlex
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

from tests.support.processes import BIN, environment, eventually, run, stop
from tests.support.programs import CHECKOUT


def assert_walked_through(output):
    assert re.findall(r"laptop as: (\w+)", output) == ["installed", "proven"]
    assert re.findall(r"\$ .*terraform.*\n +(\w+)", output) == ["allow", "deny"]
    denial = re.search(r"(?s)```text\n(.*?)Reference", (CHECKOUT / "README.md").read_text())[1]
    assert " ".join(denial.split()) in " ".join(output.split())
    assert re.search(
        r"1 of 1 devices answered(?s:.*)no-terraform/any-terraform +2 +1 +1 +0", output
    )
    assert all(Path(path).is_file() for path in re.findall(r"Wrote (.+)", output))
    assert re.search(r"Wrote .*/laptop/.*hooks.json", output)


def test_the_demo_keeps_serving_and_leaves_a_real_server_alone(tmp_path):
    log, real = tmp_path / "demo.log", tmp_path / "real"
    settings = {"POLICYHUB_HOME": real, "POLICYHUB_DATABASE_URL": "postgres://127.0.0.1:1/real"}
    with log.open("wb") as file:
        demo = subprocess.Popen(
            [BIN / "policyhub", "demo"],
            env=environment(TMPDIR=tmp_path, HOME=tmp_path / "home", **settings),
            stdout=file,
            stderr=subprocess.STDOUT,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
    try:
        eventually(lambda: "Ctrl-C" in log.read_text() or demo.poll() is not None, seconds=240)
        output = log.read_text()
        assert_walked_through(output)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"Sign in" in direct.open(re.search(r"Console: +(\S+)", output)[1]).read()
        for suggested in re.findall(r"(?m)^  (\S*policyhub-agent .*)", output):
            assert run(shlex.split(suggested), check=False).stdout
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    finally:
        stop(demo)
    assert not real.exists() and not (tmp_path / "home").exists()


def test_the_demo_works_from_a_built_wheel_outside_the_checkout(tmp_path):
    run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, CHECKOUT])
    run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"])
    python = tmp_path / "venv/bin/python"
    wheel = next(tmp_path.glob("*.whl"))
    run([sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel])
    # The dependencies are borrowed. A plain path does not bring the checkout's own .pth along.
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    (borrowed,) = BIN.parent.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(f"{borrowed}\n")
    where = run([python, "-c", "import policyhub; print(policyhub.__file__)"], cwd=tmp_path)
    assert where.stdout.startswith(str(packages))
    argv = [tmp_path / "venv/bin/policyhub", "demo", "--once"]
    assert_walked_through(run(argv, cwd=tmp_path, env=environment(TMPDIR=tmp_path)).stdout)
