"""Secrets in a set's agent setup. They are errors, since it is written into readable files."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

from policyhub.authoring import data_paths, setups
from policyhub.authoring.lint import secrets
from policyhub.authoring.lint.linted_set import LintedSet
from policyhub.authoring.problems import Path

# A query's parameter, a flag, a variable or a header, and its value.
_NAMED_VALUE = re.compile(
    r"(?<![\w.-])([\w.-]{1,80})(?:=|: ?)(?=(?:[Bb]asic |[Bb]earer )?([^\s&;]{1,200}))"
)
_SECRET_NAME = re.compile(
    r"(?i)(?!-*no[-_]).*(password|passwd|secret|token|(api|access|private|secret)[-_]?key)"
)
# These also name harmless things, so only a value that looks random counts.
_DOUBTFUL_NAME = re.compile(
    r"(?i)(.*[-_.])?(key|auth|authorization|sig|signature|credentials?|code|pat|pass|pwd)"
)
_NO_SECRET = re.compile(r"[-/~.${<%].*|[A-Za-z]:\\.*|\w+://.*|[A-Z]+(_[A-Z]+)+|[0-9]{1,9}")
_WEB_TOKEN = re.compile(r"(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10}")
_FIXES = {
    "mcp_servers": "Remove it. Let the server sign users in, or fetch its secret at run time.",
    "other": "Remove it. If it is only an example, write a placeholder such as <token>.",
}


def check(linted: LintedSet) -> None:
    """Runs last, to take back any message that quotes what holds a secret.

    It reads the text as written, so that a secret under a wrong key is found too.
    """
    log = linted.log
    for entry, value in _entries(linted):
        found = dict(_secrets_in(value, entry))
        if named := secrets.find(str(entry[-1])):
            found = {entry[:-1]: named[0]}
        if found:
            log.withdraw(entry, unless=_quotes_no_value)
        for path, what in found.items():
            message = f"This looks like {what}. Anyone on the laptop can read what is written here."
            log.error(path, "secret", message, _FIXES.get(str(path[0]), _FIXES["other"]))


def _quotes_no_value(code: str, field: str) -> bool:
    return code in ("unknown-key", "missing-key") and not secrets.find(field)


def _entries(linted: LintedSet) -> Iterator[tuple[Path, object]]:
    """Each setting, server, skill and instruction, or all of a field that is not a map."""
    root = linted.log.root
    for key in setups.KEYS:
        value = node.plain() if (node := root.child(key)) else {}
        if isinstance(value, dict):
            yield from (((key, name), it) for name, it in value.items())
        else:
            yield (key,), value
    for index, entry in enumerate(data_paths.as_list(linted.written.get("context"))):
        if entry and entry.get("at") == "always":
            yield ("context", index), entry


def _secrets_in(value: object, path: Path) -> Iterator[tuple[Path, str]]:
    of_server = path[0] == "mcp_servers"
    if isinstance(value, str):
        if what := _in_text(value) or (of_server and _in_launch(value)):
            yield path, what
    elif isinstance(value, list):
        for index, (flag, word) in enumerate(pairwise(["", *value])):
            if of_server and str(flag).startswith("-") and _is_secret(str(flag), str(word)):
                yield (*path, index), "a password or token"
            yield from _secrets_in(word, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if what := _in_text(key):
                yield path, what
            else:
                yield from _secrets_in(item, (*path, key))


def _in_text(text: str) -> str:
    token = _WEB_TOKEN.search(text)
    found = secrets.find(text) or (token and ("a JSON web token", token.start()))
    if not found:
        return ""
    what, start = found
    line = text.count("\n", 0, start) + 1
    return f"{what}, on line {line} of the text" if "\n" in text.strip() else what


def _in_launch(text: str) -> str:
    """A secret in an address or an argument, where a name often gives it away."""
    decoded = unquote(text)
    if any(_is_secret(*pair) for pair in _NAMED_VALUE.findall(decoded[:4000])):
        return "a password or token"
    return _in_text(decoded)


def _is_secret(name: str, value: str) -> bool:
    if len(value) < 6 or _NO_SECRET.fullmatch(value):
        return False
    looks_random = len(value) >= 16 and re.search(r"[0-9]|[a-z][A-Z].*[a-z][A-Z]", value[:100])
    name = name[:100]
    return bool(_SECRET_NAME.fullmatch(name) or (looks_random and _DOUBTFUL_NAME.fullmatch(name)))
