"""Tests a Cursor matcher, which is a JavaScript regex, where there is no Cursor to do it."""

import re

_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c[A-Za-z]|.)"
_TOKEN = re.compile(
    rf"\[\^?(?:\\.|[^\]\\])*\]|\\k<\w+>|{_ESCAPE}|\(\?<(?![=!])|\{{(?=,)|[.$]", re.DOTALL
)
_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_SETS = (r"\d", r"\D", r"\s", r"\S", r"\w", r"\W")
# What the two languages spell differently, outside a class.
_SPELLINGS = {
    ".": r"[^\n\r\u2028\u2029]",
    "$": r"\Z",
    "{": r"\{",
    "(?<": "(?P<",
    "[]": "(?!)",
    "[^]": r"[\s\S]",
    r"\s": f"[{_SPACE}]",
    r"\S": f"[^{_SPACE}]",
    r"\B": r"(?!\b)",
}


def compile_matcher(matcher: str) -> re.Pattern[str] | None:
    """The matcher in Python's terms, or None if it has none, as for a look-behind whose length
    varies. The matcher is one that JavaScript accepts."""
    try:
        return re.compile("" if matcher == "*" else _TOKEN.sub(_translated, matcher), re.ASCII)
    except (re.error, RecursionError, OverflowError):
        return None


def _translated(found: re.Match[str]) -> str:
    token = found[0]
    if token in _SPELLINGS:
        return _SPELLINGS[token]
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if token.startswith("["):
        opening = token[: 1 + token.startswith("[^")]
        return f"{opening}{_MEMBER.sub(_member, token[len(opening) : -1])}]"
    return _character(token)


def _member(found: re.Match[str]) -> str:
    """One member of a class. Beside a set such as \\w, a hyphen makes no range."""
    ends = [end for end in found.groups() if end]
    hyphen = r"\-" if any(end in _SETS for end in ends) else "-"
    return hyphen.join(_SPACE if end == r"\s" else _character(end) for end in ends)


def _character(token: str) -> str:
    """A character or an escape. In JavaScript, a letter with no meaning stands for itself."""
    if len(token) == 3:
        return re.escape(chr(ord(token[2]) % 32))
    if len(token) > 3 or (len(token) == 2 and token[1] in "bdDfnrStvwW0123456789"):
        return token
    return re.escape(token[-1])
