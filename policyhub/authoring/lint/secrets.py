"""Secrets in a release, which every user of every laptop can read."""

from collections.abc import Iterator

import re2

from policyhub.authoring import setups
from policyhub.authoring.lint.linted_set import LintedSet
from policyhub.authoring.problems import Path

_FORMATS = {
    "an AWS access key": r"\b(AKIA|ASIA)[0-9A-Z]{16}\b",
    "a GitHub token": r"\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40})",
    "a GitLab token": r"\bglpat-[\w-]{20}",
    "a Slack token or webhook": r"\bxox[abprs]-[\w-]{10}|hooks\.slack\.com/services/T\w+/B\w+/\w+",
    "an API key": r"\b(sk-[\w-]{32}|[sr]k_live_\w{16}|AIza[\w-]{35}|npm_[A-Za-z0-9]{36})",
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s+[A-Za-z0-9+/]{16}",
    "a password in an address": r"://[^/\s:@$]+:[^/\s:@${<]{6,}@",
    "a bearer token": r"(?i)\bbearer +[\w.~+/-]{20}",
    "a password or token": (
        r"""(?i)(password|passwd|secret|token|api[_-]?key)["']? ?[=:] ?["']?"""
        r"[a-z+/_-]*[0-9][\w+/-]{11}"
    ),
}
_PATTERNS = {what: re2.compile(pattern) for what, pattern in _FORMATS.items()}
_ANY = re2.compile("|".join(f"(?:{pattern})" for pattern in _FORMATS.values()))


def check(linted: LintedSet) -> None:
    """Warns of secrets outside the agent setup, which `setup_secrets` looks at."""
    outside = {key: it for key, it in linted.written.items() if key not in setups.KEYS}
    for path, text in _texts(outside, ()):
        if found := find(text):
            message = f"This looks like {found[0]}. A release is readable by anyone on the laptop."
            fix = "Have the hook read the secret from the device at run time."
            linted.log.warn(path, "secret", message, fix)


def find(text: str) -> tuple[str, int] | None:
    """What kind of secret the text seems to hold, and where that starts."""
    if len(text) <= 12 or not _ANY.search(text):
        return None
    return next((what, it.start()) for what, each in _PATTERNS.items() if (it := each.search(text)))


def _texts(value: object, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if key != "examples":  # they stay on the server
                yield from _texts(item, (*path, key))
