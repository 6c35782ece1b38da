"""The source of earlier releases, from the repository's history."""

import subprocess

import pytest

from tests.support.programs import CHECKOUT, need

COMMIT = "4b4c718cbfdd3a5a2e87b4fa98808ebcc508a4f7"
# The last release whose packs had no versions.
BEFORE_VERSIONS = "bb7d9d8ced882560d91d913b60d0f99e9de9a03c"
# The last release whose client answers no questions.
BEFORE_QUESTIONS = "d9cb01f841248c7f166151a2515a9ebfb325b0a4"


def extract(folder, *packages, commit=COMMIT):
    argv = [need("git", "git"), "archive", commit, *packages]
    archive = subprocess.run(argv, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs an earlier release's commit: run `git fetch --unshallow`")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
