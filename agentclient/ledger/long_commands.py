"""A command that is too long for a record's subject, without the texts that make it so long.

Those are mostly a file's contents or a message, which a record must not gain. Without them, the
line can still be judged again. The gate imports this module only for such a command.
"""

from __future__ import annotations

import re

from agentclient.shell import effects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.engine.place import Place
    from agentclient.shell.commands import Analysis, Command

LEFT_OUT = "xxxxxxxx"
MAX_KEPT = 16_000
_MAX_LINE = 200_000
_LONG_TEXT = 200
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*\\?["']?(\w{1,50})""")
_MAX_TEXTS = 50


def shortened(line: str, dialect: str, place: Place) -> str:
    """The line with LEFT_OUT for each long text. Empty if it then does less, or is still long."""
    short = _without_here_documents(line) if len(line) <= _MAX_LINE else line
    if len(line) > _MAX_LINE or len(short) > 4 * MAX_KEPT:
        return ""
    whole = place.analyse(line, dialect)
    for text in _long_texts(whole)[:_MAX_TEXTS]:
        short = short.replace(text, LEFT_OUT)
    if len(short) > MAX_KEPT:
        return ""
    rest = place.analyse(short, dialect)
    return short if _do_alike(whole, rest) and not _long_texts(rest) else ""


def _long_texts(analysis: Analysis) -> list[str]:
    """The long words and inputs of its commands, the longest first."""
    texts = {text for it in analysis.commands for text in (*it.args, it.stdin or "")}
    return sorted((it for it in texts if len(it) > _LONG_TEXT), key=len, reverse=True)


def _without_here_documents(line: str) -> str:
    kept: list[str] = []
    done = 0
    while len(kept) < _MAX_TEXTS and (opening := _HERE_DOCUMENT.search(line, done)):
        start = line.find("\n", opening.end()) + 1
        closing = re.compile(rf"\n\t*{opening[1]}$", re.MULTILINE).search(line, max(start - 1, 0))
        if not (start and closing):
            break
        body = line[start : closing.start()]
        kept.append(line[done:start] + (LEFT_OUT if len(body) > _LONG_TEXT else body))
        done = max(closing.start(), start)
    return "".join(kept) + line[done:]


def _do_alike(whole: Analysis, short: Analysis) -> bool:
    """Whether both run the same commands, on the same files and hosts."""
    if whole.unparsed or short.unparsed or len(whole.commands) != len(short.commands):
        return False
    return all(map(_is_alike, whole.commands, short.commands))


def _is_alike(whole: Command, short: Command) -> bool:
    def facts(command: Command) -> object:
        files = [(it.path, it.access, it.recursive) for it in effects.files(command)]
        hosts = [(it.via, it.host, it.remote) for it in effects.destinations(command)]
        return command.program, command.cwd, command.env, len(command.args), files, hosts

    return facts(whole) == facts(short) and all(
        word == left or (len(word) > _LONG_TEXT and LEFT_OUT in left)
        for word, left in zip(whole.args, short.args, strict=True)
    )
