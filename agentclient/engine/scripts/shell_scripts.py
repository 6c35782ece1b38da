"""The script file that a command runs: by its path, through a shell, or fed to one."""

from __future__ import annotations

from agentclient.engine.scripts.sources import holds_settings
from agentclient.shell import UNKNOWN, paths
from agentclient.shell.launches.launch import Launch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.engine.scripts.sources import Sources
    from agentclient.shell.commands import Command

_DIALECTS = {
    **dict.fromkeys("sh bash zsh dash ksh ash mksh fish csh tcsh".split(), "bash"),
    **dict.fromkeys(("pwsh", "powershell", "ps1"), "powershell"),
    **dict.fromkeys(("cmd", "bat"), "cmd"),
}
_OTHER_LANGUAGES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".exe")
_READERS = ("cat", "get-content", "type", "tr", "sed", "head", "tail", "")
_LOOK_BACK = 4  # commands, for the wrappers and filters between `cat` and its shell


def launches(
    command: Command, word: str, sources: Sources, *, in_trusted: bool
) -> list[tuple[Launch, bool]]:
    """Each changed script that the command runs.

    The walk follows by itself what the line wrote, but as a part of the script that runs it. That
    will not do `in_trusted`.
    """
    found = []
    named = (
        (path, args, dialect)
        for spelt, args, dialect in _named(command, word)
        for path in sources.expand(command.resolve(spelt))
    )
    for path, args, dialect in named:
        if holds_settings(path):
            continue
        is_own = in_trusted or path.lower().endswith((".cmd", ".bat"))
        source = sources.read(path) if is_own else sources.on_disk(path)
        if source is None:
            continue
        dialect = dialect or _dialect_of(path, source.text)
        if dialect and not source.is_committed:
            found.append((_launch(command, path, source.text, args, dialect), True))
    return found


def may_start_one(command: Command, word: str) -> bool:
    """Whether the command names a file that `launches` would follow, were it changed."""
    named = _named(command, word)
    return any(dialect or _dialect_of(spelt, "") for spelt, _, dialect in named)


def _launch(command: Command, path: str, text: str, args: list[str], dialect: str) -> Launch:
    if dialect == "cmd":
        from agentclient.engine.scripts import batch

        text = batch.as_lines(text, path, args)
    elif "shift" in text:
        # Every branch of its loop over the options is followed, so `$2` must not come out empty.
        args = [*args, UNKNOWN, UNKNOWN] if args else [UNKNOWN]
    launch = Launch([path, *args], text.replace("\ufeff", " "), dialect=dialect)
    launch.script = path
    # The line itself never gets a file's variables: they would show in what it is told and records.
    is_sourced = command.program in ("source", ".") and len(command.args) == 1
    launch.inline = is_sourced and bool(command.script) and dialect == command.dialect
    return launch


def _named(command: Command, word: str) -> list[tuple[str, list[str], str]]:
    """Each file as spelt, with its arguments, and its dialect if the command decides that."""
    program, args = command.program, command.args
    is_shell = program in _DIALECTS and program not in ("ps1", "bat")
    if is_shell or program in ("source", ".", "eval", "invoke-expression"):
        dialect = _DIALECTS[program] if is_shell else command.dialect
        spelt, rest = _given_to_shell(command, word, dialect)
        if spelt not in ("", "-", "/dev/stdin") and not spelt.startswith("/dev/fd/"):
            own = [(word, args, "")] if "/" in word else []  # It may only be named like a shell.
            return [*own, (spelt, rest, dialect)]
        if spelt or (command.code or "").strip() == UNKNOWN:
            return [(name, rest, dialect) for name in _fed(command)]
    if program in ("bun", "yarn") and args and args[-1].endswith(".sh"):
        return [(args[-1], [], "bash")]
    has_folder = "/" in word or "\\" in word
    if command.dialect == "cmd" or (has_folder and command.dialect == "powershell"):
        endings = [""] if "." in paths.base_name(word) else ["", ".ps1", ".bat", ".cmd"]
        names = [word + ending for ending in endings if has_folder or "." in word + ending]
        return [(name, args, "") for name in names]
    return [(word, args, "")] if has_folder else []


def _given_to_shell(command: Command, word: str, dialect: str) -> tuple[str, list[str]]:
    """The file that a shell is told to run, and the words after it."""
    from agentclient.shell.launches import shells

    asked: list[str] = []

    def note(path: str) -> str:
        asked.append(path)
        return UNKNOWN

    code = command.code
    shells.of(command, word, note)
    command.code = code
    if not asked or command.program == "invoke-expression":
        return "", []
    if asked[0] in command.args:
        return asked[0], command.args[command.args.index(asked[0]) + 1 :]
    return asked[0], [arg for arg in command.args if dialect == "bash" and arg[:1] != "-"]


def _fed(command: Command) -> list[str]:
    """The files whose text reaches a shell, as in `sh < x`, `cat x | sh` and `eval "$(cat x)"`."""
    from agentclient.shell import effects

    for earlier in reversed([*command.earlier[-_LOOK_BACK:], command]):
        redirected = [it.path for it in earlier.redirects if not it.writes]
        if earlier.program in _READERS:
            if names := [use.path for use in effects.files(earlier) if use.access == "read"]:
                return names
        elif earlier is not command and command.program not in map(paths.base_name, earlier.args):
            break  # It is no wrapper of the shell, so the text is its own output.
        elif redirected:
            return redirected[-1:]
    return []


def _dialect_of(path: str, text: str) -> str:
    """The shell that runs a file which is started by its path. Empty if no shell does."""
    ending = path.rpartition(".")[2].lower()
    if ending in ("ps1", "cmd", "bat"):
        return _DIALECTS[ending]
    if not text.startswith("#!"):
        return "" if path.lower().endswith(_OTHER_LANGUAGES) else "bash"
    names = map(paths.base_name, text[2:256].partition("\n")[0].split())
    return next((_DIALECTS[name] for name in names if name in _DIALECTS), "")
