"""Takes the secrets out of a command before a question's rules see it.

Unlike `ledger.redaction`, it tries to leave a line that parses as the first did, and keeps the
variables, paths and versions that rules go by. Where it fails at that, `hidden` tells which rules
can no longer be answered. What it masks depends on no rule, so no count tells two secrets apart.
"""

import functools
import re
from collections.abc import Container
from typing import Any

import re2

from agentclient.engine.regexes import Scanner
from agentclient.ledger import redaction
from agentclient.ledger.long_commands import LEFT_OUT
from agentclient.ledger.redaction import AWS_KEY_START, QUOTED, TOKEN_START, VALUE

# Both are plain words to every shell, and valid names for a host or a package.
KEY = LEFT_OUT  # for what looks like a key, and so was no ordinary word
VALUE_MASK = "zzzzzzzz"  # for what stands where a secret does, and could have been anything

_NAME = (
    r"(?:[\w.:-]*(?:pass(?:w(?:or)?d|phrase|in|out)?|pwd|secret|token|key|auth(?:orization)?|"
    r"cred(?:ential)?s?|cookie|session|signature|sig|dsn|otp|salt|jwt|bearer)|(?:[\w.-]*[_-])?(?:pat|pw))"
    r"(?:[_.-][\w.-]*|s|\d+|(?-i:[A-Z][a-z]\w*))?"
)
_GAP = r"(?:[ \t]|\\\r?\n)+"
_SAME_COMMAND = r"(?:\\\r?\n|[^\n;&|])*?"
_WORD = rf"""(?:{QUOTED}|[^\s"';&|)<>-])(?:{VALUE})?"""
_IN_CODE = rf"""\\"[^"]*"|{QUOTED}"""
# What carries a password only in these programs.
_BY_PROGRAM = {
    r"mysql\w*|mariadb\S*|7z\w?": "-p",
    r"sshpass|login|mongo\w*|twine|supabase|cypher-shell|security|cqlsh|influx": f"-p(?:{_GAP})?",
    r"redis-cli": f"(?:-a|(?i:auth)){_GAP}",
    r"http|https|xh": f"-a{_GAP}",
    r"sqlcmd|bcp|zip|unzip|ssh-keygen|security|mosquitto_\w+": f"-[PN](?:{_GAP})?",
    r"ldap\w+": f"-w{_GAP}",
    r"nuget|openssl": f"-k{_GAP}",
    r"mysqladmin|nmcli|config": rf"(?:\w+\.)?password{_GAP}",
    r"cmdkey|signtool": f"(?:/pass:|/p{_GAP})",
    r"curl": f"-[sSLkvfi]*[uUb](?:{_GAP})?",
    r"secret": f"(?:--body|-b)(?:=|{_GAP})",
}
# The group `secret` of each is masked, unless its `name` says that it is none.
_PATTERNS = (
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-*(?P<secret>[^\"']*?)(?:-----END|[\"']|$)",
    r"""://(?P<secret>[^\s/"']*[^\s/"'@])@""",
    r"""://[^\s/:@"']*:(?P<secret>[^\s@"'\d][^\s@"']*|\d+[^\s@"'/\d][^\s@"']*)@""",
    r"""\w:(?P<secret>[^\s"']+)@tcp\(""",
    r"""(?:hooks\.slack\.com/\w+/|/webhooks?/)(?P<secret>[^\s"';&|)]+)""",
    # Headers.
    rf"""(?i)["'](?P<name>{_NAME}):[ \t]+(?P<secret>[^"'\n]+)""",
    rf"""(?i)(?:-H|--header|[ "']X-)[ =]*["']?(?P<name>{_NAME}):(?P<secret>[^\s"';&|)]+)""",
    r"""(?i)(?:["'=]|: ?)(?:bearer|basic) +(?P<secret>[\w.~+/=-]{6,})""",
    # In the shell, and in a URL's query. `pyjwt==2.0` is a version, and `auth:1.2` a tag.
    rf"""(?i)\b(?P<name>{_NAME})=(?P<secret>(?:{QUOTED}|\\.|[^\s"';&|)\\=])(?:{VALUE})?)""",
    # In code and JSON.
    rf"""(?i)\b(?P<name>{_NAME})(?:\\?["']\]? *[:=,]| *=|:|\() *(?P<secret>{_IN_CODE})""",
    rf"""(?i)\b(?P<name>{_NAME})\\?" *: *(?P<secret>\d+)""",
    rf"(?i)\b(?:identified by|password) +(?P<secret>{QUOTED})",
    # As the next word.
    rf"(?i)\s(?P<name>--?{_NAME}){_GAP}(?P<secret>{_WORD})",
    rf"""(?i)\b(?:set|setx|setenv){_GAP}["']?(?P<name>\S*{_NAME})["']?{_GAP}(?P<secret>{_WORD})""",
    rf"(?i)\b(?:(?:vault|cargo) login|add-authtoken){_GAP}(?P<secret>{_WORD})",
    rf"(?i)ConvertTo-SecureString(?: -String)?{_GAP}(?P<secret>{_WORD})",
    rf"\s--(?:proxy-user|value|from-literal)(?:=|{_GAP})(?P<secret>{VALUE})",
    r"""\s--user[ =]+["']?[^\s:"']*:(?P<secret>[^\s"']+)""",
    *(
        rf"\b(?:{program})\b{_SAME_COMMAND}\s{option}(?P<secret>{_WORD})"
        for program, option in _BY_PROGRAM.items()
    ),
)
_NO_SECRETS_NAME = re.compile(
    r"(?i)--no-.*|.*[_-](?:file|path|dir|name|url|enabled|stdin|helper)|.*\.helper|GIT_CONFIG_KEY_\d+"
)
_NO_SECRET = re.compile(r"""(?i)["']?(?:(?:~|\.\.?|\$\{?HOME\}?)/.*|(?:true|false)["']?)""")
# In a secret's place, these stay: quotes, line ends, a variable, and all from a substitution on.
_SYNTAX = re.compile(
    r"""(\\?["']|\$\{?(?:env:\w+|[A-Z_][A-Z0-9_]*\b)\}?|%\w+%|\$\(.*|`.*|\n)""", re.DOTALL
)
_QUOTES = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)

_TOKEN = (
    rf"{TOKEN_START}[\w.-]{{12,}}|{AWS_KEY_START}[A-Z0-9]{{12,}}|"
    r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"
)
_TOKEN_GLOB = re.compile(rf"(?:{TOKEN_START}|{AWS_KEY_START})[\w.*?\[\]-]*")
# Each of these is a key if it looks random: with slashes, with hyphens, or in one piece.
_KEY_SHAPES = [
    re.compile(shape)
    for shape in (r"[A-Za-z0-9+/]{32,}", r"[A-Za-z0-9+_-]{20,}", r"[A-Za-z0-9+]{12,}")
]
_MAY_HOLD_KEY = r"[A-Za-z0-9]{16}|[A-Z][\w+/-]{5}|[\w+/-]{6}[A-Z]"
_SCANNED = [*_PATTERNS, _TOKEN, _MAY_HOLD_KEY]  # in one pass, which clears most commands
_PLAIN_NAME = re.compile(r"[a-z]{1,12}(?:[._-][a-z]{1,12})+")  # though it starts as a token does
_FOLDER = re.compile(r"(?:^|/)[a-z]{3,}/")
_PARTS = re.compile(r"[A-Za-z0-9+]+")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def masked(text: str, known: Container[str] = ()) -> str:
    """The text with a mask for each secret. `known` runs of letters and digits are none."""
    text = text.replace(redaction.HIDDEN, KEY)
    for pattern in (_SCANNED[position] for position in sorted(_scanner().matching(text))):
        if pattern == _TOKEN:
            text = _compiled(pattern).sub(lambda it: _token(it[0], known), text)
        elif pattern == _MAY_HOLD_KEY:
            for shape in _KEY_SHAPES:
                text = shape.sub(lambda it: _key(it[0], known), text)
        else:
            text = _masked_by(_compiled(pattern), text)
    return text


def masked_glob(glob: str) -> str:
    """A rule's glob, made to match the masked form of what it would have matched."""
    return masked(" " + _TOKEN_GLOB.sub(KEY + "*", glob))[1:]


@functools.lru_cache(maxsize=256)
def runs_in(*paths: str) -> frozenset[str]:
    return frozenset(_PARTS.findall(" ".join(paths)))


def _masked_by(pattern: Any, text: str) -> str:
    kept, done = [], 0
    quotes = [it.span() for it in _QUOTES.finditer(text) if it[0][0] != "\\"]
    while match := pattern.search(text, done):
        start, end = match.span(pattern.groupindex["secret"])
        # A secret inside quotes ends with them. What follows is the rest of the command.
        end = min([end, *(last - 1 for first, last in quotes if first < start < last)])
        secret, name = text[start:end], match.groupdict().get("name") or ""
        is_none = _NO_SECRET.fullmatch(secret) or _NO_SECRETS_NAME.fullmatch(name)
        kept += [text[done:start], secret if is_none else _mask(secret)]
        done = end
    return "".join(kept) + text[done:]


def _mask(secret: str) -> str:
    if secret[:1] == secret[-1:] == "'" and secret.count("'") == 2:
        return f"'{VALUE_MASK}'"
    pieces = _SYNTAX.split(secret)
    pieces[::2] = (VALUE_MASK if piece.strip() else piece for piece in pieces[::2])
    return "".join(pieces)


def _token(word: str, known: Container[str]) -> str:
    return word if _PLAIN_NAME.fullmatch(word) else _unless_known(word, known)


def _key(word: str, known: Container[str]) -> str:
    return _unless_known(word, known) if _is_key(word) else word


def _unless_known(key: str, known: Container[str]) -> str:
    return key if all(part in known for part in _PARTS.findall(key)) else KEY


def _is_key(word: str) -> bool:
    """Whether it has more digits than a name has, or more capitals and shorter words."""
    if word.isalnum() and len(word) >= 16 and sum(map(str.isdigit, word)) >= 3:
        return True
    if word.islower() or word.isupper() or _FOLDER.search(word):
        return False
    not_small = sum(map(str.isupper, word)) + sum(map(str.isdigit, word))
    return not_small > 0.3 * len(word) and len(_WORDS.findall(word)) > 0.34 * len(word)


@functools.cache
def _scanner() -> Scanner:
    return Scanner(_SCANNED)


@functools.cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern)
