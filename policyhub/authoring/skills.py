"""What a skill must be like: its limits, and the front matter that agents find it by."""

import re
from typing import Any

from policyhub.authoring import document
from policyhub.authoring.problems import Unreadable

MAIN_FILE = "SKILL.md"
MAX_SKILLS = 100  # in one set
MAX_FILES = 100  # in one skill
MAX_FILE_BYTES = 256 * 1024
MAX_TOTAL_BYTES = 1024 * 1024  # of a set's skills together
SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")

_FENCE = re.compile(r"^---[ \t]*\r?$", re.M)


def front_matter(text: str) -> dict[str, Any] | None:
    """The fields between the two `---` lines that start the text, or None without those lines.

    Raises Unreadable if they are not YAML.
    """
    before, *rest = _FENCE.split(text, maxsplit=2)
    if before or len(rest) < 2:
        return None
    fields = document.parse(document.decode(rest[0])).plain() if rest[0].strip() else {}
    return fields if isinstance(fields, dict) else {}


def stated(text: str, field: str) -> str:
    """One field of the front matter. Empty unless it is there, as text."""
    try:
        value = (front_matter(text) or {}).get(field)
    except Unreadable:
        return ""
    return value.strip() if isinstance(value, str) else ""
