"""Which words of a hook's command are the scripts that it runs."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from policyhub.authoring.hook_scripts import DEVICE_FOLDER, normal_path, without

WORD = r"""(?>(?:"(?>(?:\$\([^()\n]*\)|[^"\n])*)"|'[^']*'|\$\([^()\n]*\)|\\.|[^\s"'|&;<>()])+)"""
SCRIPT_SUFFIX = re.compile(r"(?i)\w\.((ba|z)?sh|py|[cm]?[jt]s|rb|pl|php|psm?1|cmd|bat)$")

_TOKEN = re.compile(rf"(?P<redirect>[0-9&]?[<>]{{1,3}}[&|]?[ \t]*{WORD})|(?P<word>{WORD})|\S|\n")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_INTERPRETER = re.compile(
    r"(?i)(.*[/\\])?((ba|z|da)?sh|py(thon[0-9.]*)?|node|deno|bun|tsx|ruby|perl|php|uv"
    r"|pwsh|powershell)(\.exe)?|source|\."
)
_WRAPPER = re.compile(r"(.*/)?(env|timeout|nohup|nice|npx|bunx)")
_SHELL_WORD = re.compile(r"(?s)\w+=.*|source|exec|command|time|if|then|elif|else|do|[.!{]")
_OPTION = re.compile(r"(?s)-.*|[0-9.]+[smh]?")
_CODE_FOLLOWS = re.compile(r"(?i)\S+ (-l?c|-m|-command)|\S*(?<!sh) -e")
_NEEDS_A_SHELL = re.compile(r"[|&;<>()`$%*?~#\\\n]")
_NOT_FOR_BASH = re.compile(
    r"^\s*&|<<|\$\{?0|%[A-Z_]{3,}%|[\w.]\\[\w.]|(?i:\$env:|\$null|> *nul\b|\.(ps1|cmd|bat|exe)\b)"
)
_OUTPUT = re.compile(r">[ \t]*\S+")
_PATH_LIKE = re.compile(r"[\w~$%{}:./\\@+-]+")


class CommandWord(NamedTuple):
    text: str  # without its quotes
    start: int
    end: int


class ScriptCall(NamedTuple):
    """One program's start, as `[interpreter] file [args]`."""

    interpreter: list[str]
    file: CommandWord
    args: list[str]

    @property
    def path(self) -> str:
        return normal_path(self.file.text)

    @property
    def is_direct(self) -> bool:
        """Whether the file's own first line says what runs it."""
        return not any(map(_INTERPRETER.fullmatch, self.interpreter))


def unquoted(word: str) -> str:
    return _QUOTED.sub(r"\1\2", word)


def words(command: str) -> list[CommandWord]:
    return [word for part in _parts(command) for word in part]


def calls(command: str) -> list[ScriptCall]:
    return [call for part in _parts(command) if (call := _call(part))]


def plain_call(command: str) -> ScriptCall | None:
    """The command's one call, if it means the same without a shell."""
    tokens = _TOKEN.finditer(command.strip().removeprefix("& "))
    found = calls(command)
    if len(found) != 1 or not all(token["word"] for token in tokens):
        return None
    call = found[0]
    line = [*call.interpreter, without(DEVICE_FOLDER, call.path), *call.args]
    return None if _SHELL_WORD.fullmatch(line[0]) or _NEEDS_A_SHELL.search(" ".join(line)) else call


def can_run_in_bash(command: str) -> bool:
    """Whether it is written for Unix, and its paths all start where the hook does."""
    parts = ([word.text for word in part] for part in _parts(command))
    moves = any(
        {"cd", "pushd"} & {*part} and (len(part) == 1 or normal_path(part[-1]) != ".")
        for part in parts
    )
    return not moves and not _NOT_FOR_BASH.search(command)


def paths_in(text: str) -> list[str]:
    """Whatever may name a file to read, even inside quoted code."""
    found = _PATH_LIKE.findall(re.sub("['\"]", "", _OUTPUT.sub("", text)))
    return [
        normal_path(it) for it in dict.fromkeys(found) if re.search("[./]", it) and "://" not in it
    ]


def _parts(command: str) -> Iterator[list[CommandWord]]:
    """The words between operators, without redirections."""
    tokens = (token for token in _TOKEN.finditer(command) if not token["redirect"])
    for is_word, run in groupby(tokens, key=lambda token: bool(token["word"])):
        if is_word:
            yield [CommandWord(unquoted(token[0]), *token.span()) for token in run]


def _call(part: list[CommandWord]) -> ScriptCall | None:
    texts, interpreter = [word.text for word in part], ""
    for at, text in enumerate(texts):
        if interpreter and _CODE_FOLLOWS.fullmatch(f"{interpreter} {text}"):
            break
        if _INTERPRETER.fullmatch(text):
            interpreter = text.split()[-1]
        elif any(kind.fullmatch(text) for kind in (_WRAPPER, _SHELL_WORD, _OPTION)):
            continue
        elif re.search(r"[./\\]", text):
            return ScriptCall(texts[:at], part[at], texts[at + 1 :])
        elif not interpreter:
            break
    return None
