"""The source of the first release, from the repository's history."""

import subprocess

import pytest

from tests.support.programs import CHECKOUT, need

COMMIT = "4b4c718cbfdd3a5a2e87b4fa98808ebcc508a4f7"


def extract(folder, *packages):
    argv = [need("git", "git"), "archive", COMMIT, *packages]
    archive = subprocess.run(argv, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the commit of format 1: run `git fetch --unshallow`")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
