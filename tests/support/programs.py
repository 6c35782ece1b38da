"""Programs that some tests need and a user's machine may lack."""

import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = CHECKOUT / ".tools"


def need(program, install):
    """The program's path. Without it the test skips, saying what to install."""
    folders = [os.environ.get("PATH", ""), TOOLS / "bin", TOOLS / "node_modules" / ".bin"]
    found = shutil.which(program, path=os.pathsep.join(map(str, folders)))
    if found is None:
        pytest.skip(f"needs {program}: install {install}")
    return found
