import fcntl
import os
import shutil
import sys

import pytest

from tests.support.host import Host
from tests.support.policies import set_text
from tests.support.processes import run
from tests.support.programs import CHECKOUT, need
from tests.support.quick_hub import QuickHub
from tests.support.wine import Windows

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
SUFFIXES = {"deb": ".deb", "rpm": ".rpm", "msi": ".msi", "macos": ".tar.gz"}


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """made_once(name, make) is a folder that `make` has filled, once for all test processes."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder_of(name, make, *, lock=None):
        folder, done = base / name, base / f"{name}.done"
        if not done.exists():
            with (base / f"{lock or name}.lock").open("w") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                if not done.exists():
                    shutil.rmtree(folder, ignore_errors=True)
                    folder.mkdir()
                    make(folder)
                    done.touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def built(made_once):
    """built("deb") is that package."""

    def build(kind, version="0.1.0"):
        for program, package in {"micromamba": "micromamba", **TOOLS[kind]}.items():
            need(program, package)
        # The deb and the rpm hold the same runtime, so one run of the build makes both.
        linux = [each for each in ("deb", "rpm") if all(map(shutil.which, TOOLS[each]))]
        kinds = linux if kind in linux else [kind]

        def make(folder):
            options = ["--out", folder, "--work", folder / "work", "--version", version]
            argv = [sys.executable, "-m", "deploy.packages", *kinds, *options]
            run(argv, cwd=CHECKOUT, env=os.environ)
            shutil.rmtree(folder / "work")

        # Builds for one system share their downloads.
        [package] = made_once(f"{kinds[0]}-{version}", make, lock=kinds[0]).glob(
            f"*{SUFFIXES[kind]}"
        )
        return package

    return build


@pytest.fixture(scope="session")
def new_windows(made_once, built):
    """new_windows(folder) is a Windows. With `installed`, it has the MSI but is not enrolled."""

    def install(folder):
        msi = built("msi")
        with new(folder) as windows:
            windows.run("msiexec", "/qn", "/i", msi, "NO_ENROLL=1")

    def new(folder, *, installed=False):
        if installed:
            return Windows(folder).copy_from(made_once("windows-installed", install))
        return Windows(folder).copy_from(made_once("windows", lambda it: Windows(it).create()))

    return new


@pytest.fixture
def host():
    with Host() as scratch:
        yield scratch


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as running:
        running.publish(set_text(program="forbidden"))
        yield running
