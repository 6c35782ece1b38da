import fcntl
import os
import sys

import pytest

from tests.support.host import Host
from tests.support.policies import set_text
from tests.support.processes import run
from tests.support.programs import CHECKOUT, need
from tests.support.quick_hub import QuickHub

TOOLS = {
    "deb": {"dpkg-deb": "dpkg", "strip": "binutils"},
    "rpm": {"rpmbuild": "rpm", "strip": "binutils"},
    "msi": {
        "wixl": "wixl",
        "msibuild": "msitools",
        "x86_64-w64-mingw32-gcc": "gcc-mingw-w64-x86-64-win32",
    },
    "macos": {},
}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """built("deb") is that package. Each is built once, however many test processes there are."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def build(kind, version="0.1.0"):
        for program, package in {"micromamba": "micromamba", **TOOLS[kind]}.items():
            need(program, package)
        out = base / f"{kind}-{version}"
        with (base / "build.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (out / "SHA256SUMS").exists():
                options = ["--out", out, "--work", base / "work", "--version", version]
                run(
                    [sys.executable, "-m", "deploy.packages", kind, *options],
                    cwd=CHECKOUT,
                    env=os.environ,
                )
        return min(out.glob("policyhub-agent*"))

    return build


@pytest.fixture
def host():
    with Host() as scratch:
        yield scratch


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub"), POLICYHUB_CHECK_IN_SECONDS=2) as running:
        running.publish(set_text(program="forbidden"))
        yield running
