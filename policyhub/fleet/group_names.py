"""Checking the name of a group."""

import re
from collections.abc import Collection

from policyhub.authoring.problems import suggest
from policyhub.errors import Refused
from policyhub.fleet.models import Group

_NAME = re.compile(r"[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,100}")


def is_valid(name: str) -> bool:
    return name == name.strip() and _NAME.fullmatch(name) is not None


def require_existing(names: Collection[str], field: str) -> None:
    """Refuse a name that no group has, as an error of this field."""
    known = list(Group.objects.values_list("name", flat=True)) if names else []
    for name in names:
        if name not in known:
            hint = suggest(name, known) if known else "Make it first, under Groups."
            raise Refused(f"There is no group named {name[:100]}. {hint}", field=field)
