"""Taking secrets, file contents and account names out of a command before it leaves the laptop.

It errs towards hiding. The patterns are RE2's, so that no command can make them slow.
"""

import functools
from collections.abc import Callable
from typing import Any

HIDDEN = "[redacted]"
MAX_LENGTH = 1_000

QUOTED = r"""(?:"(?:\\.|[^"\\])*"?|'[^']*'?)"""
VALUE = rf"""(?:{QUOTED}|\\.|[^\s"';&|)\\])+"""
_SECRET_NAME = (
    r"[\w.-]*(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|token|key|auth(?:orization)?|credentials?|"
    r"cookie|session|signature|sig|dsn|otp|jwt|bearer)(?:[_.-][\w.-]*|s)?"
)

TOKEN_START = (
    r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k[-_](?:live_|test_)?|npm_|pypi-|hf_|AIza|"
    r"ya29\.|hvs\.|SG\.|ph[a-z]_|eyJ)"
)
AWS_KEY_START = r"\b(?:AKIA|ASIA)"

# Each pattern's first group stays, and the rest of its match is hidden, but for any `tail`.
_PATTERNS = (
    # What a command writes is a file's contents.
    r"(?s)(<<<\s*)" + VALUE,
    r"""(?s)((?:^|[^<])<<-?\s*["'\\]?[^\s<][^\n]*\n).*""",
    r"""(?s)(@["']\r?\n).*""",
    rf"((?:^|[\s;&|(\"'])(?:echo|printf|Write-Output)\s+)(?:{QUOTED}|[^\n;&|>\"'])*[^\s;&|>]",
    rf"(?i)((?:\s-Value|ConvertTo-SecureString(?:\s+-String)?)\s+){VALUE}",
    r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY.*",
    # Addresses: the user and password, and every query value.
    r"""(://)[^\s/"']*[^\s/"'@](?P<tail>@)""",
    r"""(://[^\s/:@"']*:)[^\s@"']+(?P<tail>@)""",
    r"""([?&][\w.%-]+=)[^\s&"']+""",
    r"""(hooks\.slack\.com/\w+/|/webhooks?/)[^\s"']+""",
    # Headers, and named values in the shell, JSON and SQL.
    rf"""(?i)(["']{_SECRET_NAME}:\s*)[^"'\n]+""",
    r"(?i)(\b(?:bearer|basic)\s+)[\w.~+/=-]{6,}",
    rf"""(?i)(\b{_SECRET_NAME}\\?["']?(?:\s*=\s*|:\s*)){VALUE}""",
    rf"(?i)(\s--?{_SECRET_NAME}\s+)(?:{QUOTED}|[^\s-]\S*)",
    rf"(?i)(\b(?:set|setx|setenv|add)\s+\S*{_SECRET_NAME}\s+){VALUE}",
    rf"(?i)(\b(?:identified\s+by|password)\s+){QUOTED}",
    rf"((?:^|[\s;&|(])[A-Z][A-Z0-9_]*=){VALUE}",
    # Options that carry a password or a body.
    rf"(\s--(?:proxy-user|user|data[\w-]*|json|body|value|from-literal)[\s=]+){VALUE}",
    # Well-known token formats.
    rf"(){TOKEN_START}[\w.-]{{12,}}",
    rf"(){AWS_KEY_START}[A-Z0-9]{{12,}}",
)
# Short options that do so only in these programs.
_SHORT_OPTIONS = {
    r"mysql\w*|mariadb\S*|7z\w?": r"-p",
    r"sshpass|login|mongo\w*": r"-p\s*",
    r"redis-cli": r"-a\s*",
    r"sqlcmd|zip|unzip": r"-P\s*",
    r"curl": r"-[sSLkvfi]*[uUbdF]\s*",
}
_LONG_WORD = r"[A-Za-z0-9+/_=-]{20,}"
_HOME = r"""(?i)(?:/home/|(?:/?[a-z]:)?[/\\]+Users[/\\]+)[^\s/\\"']+"""


def redact(text: str) -> str:
    for pattern in _PATTERNS:
        text = _replace(pattern, _hide, text)
    for program, option in _SHORT_OPTIONS.items():
        if found := _compiled(rf"\b(?:{program})\b").search(text):
            start = found.end()
            text = text[:start] + _replace(rf"(\s{option}){VALUE}", _hide, text[start:])
    text = _replace(_HOME, lambda _: "~", text)
    text = _replace(_LONG_WORD, _hide_if_random, text)
    return text.replace("\0", "")[:MAX_LENGTH]


def _hide(match: Any) -> str:
    return f"{match[1]}{HIDDEN}{match.groupdict().get('tail') or ''}"


def _hide_if_random(match: Any) -> str:
    """Hide a long word if it looks like a key.

    Paths and long names are made of words; keys are long runs that mix letters and digits.
    """
    word: str = match[0]
    for part in word.translate(str.maketrans("/_-=", "    ")).split():
        digits = sum(map(str.isdigit, part))
        capitals = sum(map(str.isupper, part))
        mixed_case = len(part) / 4 < capitals < len(part) - digits
        if (len(part) >= 16 and digits >= 3) or (len(part) >= 12 and mixed_case):
            return HIDDEN
    return word


def _replace(pattern: str, replacement: Callable[[Any], str], text: str) -> str:
    return str(_compiled(pattern).sub(replacement, text))


@functools.cache
def _compiled(pattern: str) -> Any:
    import re2

    return re2.compile(pattern)
