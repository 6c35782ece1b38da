"""The packs, compiled as a release."""

import json
from functools import cache

from policyhub.authoring import packs
from policyhub.authoring.checking import check


def release_with(*uses):
    written = {"schema": 1, "name": "base", "layer": "enterprise", "packs": [*uses]}
    report = check(json.dumps(written))
    assert report.ok, report.errors
    return report.release


@cache
def all_packs():
    return release_with(*packs.names())
