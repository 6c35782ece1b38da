"""Takes the secrets out of a command before a question's rules see it.

Unlike `ledger.redaction`, it leaves a line that parses as the first did, and keeps the variables,
paths and versions that rules go by. What it hides depends on no rule, so no count can tell two
secrets apart.
"""

import functools
import re
from collections.abc import Container
from typing import Any

import re2

from agentclient.engine.regexes import Scanner
from agentclient.ledger import redaction
from agentclient.ledger.long_commands import LEFT_OUT
from agentclient.ledger.redaction import AWS_KEY_START, QUOTED, SECRET_NAME, TOKEN_START, VALUE

# A plain word to every shell, and a valid name for a host or a package.
MASK = LEFT_OUT

# The group `secret` of each is masked.
_PATTERNS = (
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-*(?P<secret>[^\"']*?)(?:-----END|[\"']|$)",
    r"""://(?P<secret>[^\s/"']*[^\s/"'@])@""",
    r"""://[^\s/:@"']*:(?P<secret>[^\s@"'\d][^\s@"']*|\d+[^\s@"'/\d][^\s@"']*)@""",
    r"""(?:hooks\.slack\.com/\w+/|/webhooks?/)(?P<secret>[^\s"';&|)]+)""",
    rf"""(?i)["']{SECRET_NAME}:\s+(?P<secret>[^"'\n]+)""",
    r"""(?i)(?:-H|--header)[\s=]*["']?[\w-]+:(?P<secret>[^\s"';&|)]+)""",
    r"(?i)\b(?:bearer|basic)\s+(?P<secret>[\w.~+/=-]{6,})",
    # In the shell, and in a URL's query. `pyjwt==2.0` is a version, and `auth:1.2` a tag.
    rf"""(?i)\b{SECRET_NAME}\s*=\s*(?P<secret>(?:{QUOTED}|\\.|[^\s"';&|)\\=])(?:{VALUE})?)""",
    rf"""(?i)\b{SECRET_NAME}(?:\\?["']\s*[:=]\s*|:\s+)(?P<secret>\\"[^"]*"|{QUOTED}|[^\s"';&|),}}]+)""",
    rf"""(?i)\s--?{SECRET_NAME}\s+(?P<secret>(?:{QUOTED}|[^\s"';&|)<>-])(?:{VALUE})?)""",
    rf"(?i)\b(?:set|setx|setenv)\s+\S*{SECRET_NAME}[ \t]+(?P<secret>{VALUE})",
    rf"(?i)\b(?:identified\s+by|password)\s+(?P<secret>{QUOTED})",
    rf"(?i)ConvertTo-SecureString(?:\s+-String)?\s+(?P<secret>{VALUE})",
    rf"\s--(?:proxy-user|value|from-literal)[\s=]+(?P<secret>{VALUE})",
    r"""\s--user[\s=]+["']?[^\s:"']*:(?P<secret>[^\s"']+)""",
    rf"(?P<secret>{TOKEN_START}[\w.-]{{12,}})",
    rf"(?P<secret>{AWS_KEY_START}[A-Z0-9]{{12,}})",
    # Short options that carry a password only in these programs.
    *(
        rf"\b(?:{program})\b[^\n;&|]*?\s{option}(?P<secret>{VALUE})"
        for program, option in (redaction.SHORT_OPTIONS | {"curl": r"-[sSLkvfi]*[uUb]\s*"}).items()
    ),
)
# In a secret's place, these stay: quotes, line ends, a variable, and all from a substitution on.
_SYNTAX = re.compile(
    r"""(\\?["']|\$\{?(?:env:\w+|[A-Z_][A-Z0-9_]*\b)\}?|%\w+%|\$\(.*|`.*|\n)""", re.DOTALL
)
_QUOTES = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_HARMLESS = re.compile(r"""["']?(?:~|\.\.?)/""")  # a file's name
_LONG_RUN = re.compile(r"[A-Za-z0-9+]{12}")
_LONG_WORD = re.compile(redaction.LONG_WORD)
_PARTS = re.compile(r"[A-Za-z0-9+]+")
_TOKEN_GLOB = re.compile(rf"(?:{TOKEN_START}|{AWS_KEY_START})[\w.*?\[\]-]*")


def masked(text: str, known: Container[str] = ()) -> str:
    """The text with MASK for each secret. `known` are runs of letters and digits that are none."""
    text = text.replace(redaction.HIDDEN, MASK)
    for position in sorted(_scanner().matching(text)):
        text = _masked_by(_compiled(position), text)
    if _LONG_RUN.search(text):
        text = _LONG_WORD.sub(lambda word: _mask_if_random(word[0], known), text)
    return text


def masked_glob(glob: str) -> str:
    """A rule's glob, made to match the masked form of what it would have matched."""
    return masked(" " + _TOKEN_GLOB.sub(MASK + "*", glob))[1:]


def runs_in(*paths: str) -> set[str]:
    return set(_PARTS.findall(" ".join(paths)))


def _masked_by(pattern: Any, text: str) -> str:
    kept, done = [], 0
    quotes = [it.span() for it in _QUOTES.finditer(text) if it[0][0] != "\\"]
    while match := pattern.search(text, done):
        start, end = match.span(pattern.groupindex["secret"])
        # A secret inside quotes ends with them. What follows is the rest of the command.
        end = min([end, *(last - 1 for first, last in quotes if first < start < last)])
        is_harmless = _HARMLESS.match(text, start) or match[0].startswith("GIT_CONFIG_KEY_")
        kept += [text[done:start], text[start:end] if is_harmless else _mask(text[start:end])]
        done = end
    return "".join(kept) + text[done:]


def _mask(secret: str) -> str:
    if secret[:1] == secret[-1:] == "'" and secret.count("'") == 2:
        return f"'{MASK}'"
    pieces = _SYNTAX.split(secret)
    pieces[::2] = (MASK if piece.strip() else piece for piece in pieces[::2])
    return "".join(pieces)


def _mask_if_random(word: str, known: Container[str]) -> str:
    """Mask all of a key that has slashes or hyphens, and of a path all but its plain words."""

    def mask(part: re.Match[str]) -> str:
        is_plain = part[0].isalpha() and part[0][1:].islower() and not redaction.is_random(part[0])
        return part[0] if is_plain or part[0] in known else MASK

    is_key = any(redaction.is_random(it) and it not in known for it in _PARTS.findall(word))
    return _PARTS.sub(mask, word) if is_key else word


@functools.cache
def _scanner() -> Scanner:
    return Scanner([*_PATTERNS])


@functools.cache
def _compiled(position: int) -> Any:
    return re2.compile(_PATTERNS[position])
