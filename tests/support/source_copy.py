"""A scratch copy of the source, for tests that add to it."""

import shutil

from tests.support.programs import CHECKOUT


def copy_source(copy):
    for folder in ("agentclient", "policyhub", "tests/support"):
        shutil.copytree(CHECKOUT / folder, copy / folder)
    shutil.copy(CHECKOUT / "tests/__init__.py", copy / "tests")
    return copy
