"""Programs that run the rest of their line, such as `sudo`, `timeout` and `uv run`."""

from __future__ import annotations

from agentclient.shell import options
from agentclient.shell.launches.launch import Launch, first, leading_flags, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agentclient.shell.commands import Command

_PACKAGE_FLAGS = "-p --package -c --call --registry --prefix -C --dir -F --filter -w --workspace"
_UV_FLAGS = (
    "--with --with-requirements --python -p --project --directory --env-file --extra --group "
    "--package --from --index --index-url --spec"
)
# Each wrapper's flags that take a value, and how many words of its own come after them.
_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir", 0),
    "doas": ("-u -C", 0), "pkexec": ("--user", 0), "run0": ("-u --user -D", 0),
    "gsudo": ("-u -i", 0), "gosu": ("", 1), "su-exec": ("", 1), "chroot": ("", 1),
    "env": ("-u --unset -C --chdir -S --split-string -P", 0), "cross-env": ("", 0),
    "command": ("", 0), "builtin": ("", 0), "exec": ("-a", 0), "noglob": ("", 0),
    "nohup": ("", 0), "setsid": ("", 0), "busybox": ("", 0), "unbuffer": ("", 0),
    "chronic": ("", 0), "winpty": ("", 0), "torsocks": ("", 0), "proxychains": ("-f", 0),
    "time": ("-f -o --format --output", 0), "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n --class", 0), "stdbuf": ("-i -o -e", 0), "caffeinate": ("-t -w", 0),
    "timeout": ("-s -k --signal --kill-after", 1), "gtimeout": ("-s -k --signal --kill-after", 1),
    "taskset": ("", 1), "chrt": ("", 1), "flock": ("-w -E --timeout", 1), "arch": ("-arch", 0),
    "strace": ("-e -o -p -s -u", 0), "ltrace": ("-e -o", 0), "valgrind": ("", 0),
    "unshare": ("", 0), "nsenter": ("-t", 0), "fakeroot": ("", 0), "xcrun": ("--sdk -sdk", 0),
    "systemd-run": ("-u --unit -p --property", 0), "xvfb-run": ("-s -n", 0),
    "watch": ("-n --interval", 0), "su": ("", 0), "runuser": ("-u -g", 0), "script": ("", 1),
    "nix-shell": ("", 99), "npx": (_PACKAGE_FLAGS, 0), "bunx": (_PACKAGE_FLAGS, 0),
    "pnpx": (_PACKAGE_FLAGS, 0), "uvx": (_UV_FLAGS, 0), "dotenv": ("-e -f -c -v", 0),
    "sshpass": ("-p -f", 0), "env-cmd": ("-f -e", 0),
    "wsl": ("-d --distribution -u --user --cd", 0),
}  # fmt: skip
# Tools that wrap after one of these subcommands: the same two facts for what follows it.
_SUBCOMMANDS = {
    "uv": ("run", _UV_FLAGS, 0), "poetry": ("run", "", 0), "pipenv": ("run", "", 0),
    "pdm": ("run", "", 0), "hatch": ("run", "", 0), "rye": ("run", "", 0), "pixi": ("run", "-e", 0),
    "pipx": ("run", _UV_FLAGS, 0), "conda": ("run", "-n -p --name", 0),
    "mamba": ("run", "-n -p", 0), "micromamba": ("run", "-n -p", 0), "bundle": ("exec", "", 0),
    "npm": ("exec x", _PACKAGE_FLAGS, 0), "pnpm": ("exec dlx", _PACKAGE_FLAGS, 0),
    "yarn": ("exec dlx run", _PACKAGE_FLAGS, 0), "direnv": ("exec", "", 1), "asdf": ("exec", "", 0),
    "rbenv": ("exec", "", 0), "pyenv": ("exec", "", 0), "mise": ("exec x", "", 0),
    "aws-vault": ("exec", "", 1), "doppler": ("run", "", 0), "op": ("run", "", 0),
    "infisical": ("run", "", 0), "dotenvx": ("run", "-f", 0), "railway": ("run", "", 0),
    "devbox": ("run", "", 0), "policyhub-agent": ("exec", "", 0),
}  # fmt: skip
# Their own arguments end at `--`, however many there are.
_ENDS_AT_DASHES = ("mise", "aws-vault", "doppler", "op", "infisical", "dotenvx", "dotenv")
_CODE_FLAGS = {
    "su": ("-c", "--command", "-lc"), "runuser": ("-c", "--command"), "flock": ("-c", "--command"),
    "script": ("-c", "-qc", "-qec", "--command"), "nix-shell": ("--run", "--command"),
}  # fmt: skip
# With one of these flags the wrapper only reports.
_REPORT_ONLY_FLAGS = {
    "command": ("-v", "-V"),
    "sudo": ("-l", "--list", "-v", "-e"),
    "xcrun": ("-f",),
}
_FOLDER_FLAGS = {"env": ("-C", "--chdir"), "sudo": ("-D", "--chdir"), "wsl": ("--cd",)}
_RUNS_PACKAGES = ("npx", "bunx", "pnpx", "pnpm", "npm", "yarn", "uvx")


def _wrapper(command: Command) -> list[Launch]:
    program, args = command.program, command.args
    for at, word in enumerate(args[:-1]):
        if word in _CODE_FLAGS.get(program, ()):
            return [Launch([], args[at + 1], dialect="bash")]
    return _wrapped(command, args, *_WRAPPERS[program])


def _subcommand(command: Command) -> list[Launch]:
    names, valued, own_words = _SUBCOMMANDS[command.program]
    _, rest = leading_flags(command.args, valued + " --root --os --cwd")
    if rest and rest[0] in names.split():
        return _wrapped(command, rest[1:], valued, own_words)
    # These two also run a package's program by its bare name.
    bare = command.program in ("pnpm", "yarn") and rest[:1] in (["prisma"], ["rimraf"])
    return [Launch(rest)] if bare else []


def _wrapped(command: Command, args: list[str], valued: str, own_words: int) -> list[Launch]:
    program = command.program
    flags, rest = leading_flags(args, valued)
    rest = rest[own_words:]
    if program in _ENDS_AT_DASHES and "--" in args:
        rest = args[args.index("--") + 1 :]
    if any(flag in flags for flag in _REPORT_ONLY_FLAGS.get(program, ())):
        return []
    launch = Launch(rest, inline=program in ("command", "builtin"))
    launch.cwd = first(flags, *_FOLDER_FLAGS.get(program, ()))
    for word in rest:
        name, equals, value = word.partition("=")
        if not equals or "/" in name or " " in name:
            break
        launch.env[name] = value
    launch.words = rest = rest[sum(1 for _ in launch.env) :]
    if program == "env" and (line := first(flags, "-S", "--split-string")):
        launch.code, launch.words = " ".join([line, *map(quoted, rest)]), []
    elif program in ("watch", "wsl") and not {"-x", "-e", "--exec"} & flags.keys():
        launch.code, launch.words = (
            " ".join(rest if len(rest) == 1 else map(_quoted_if_spaced, rest)),
            [],
        )
    elif program in _RUNS_PACKAGES and (line := first(flags, "-c", "--call")):
        launch.code, launch.words = line, []
    elif program in _RUNS_PACKAGES and rest:
        launch.words = [rest[0][:1] + rest[0][1:].partition("@")[0], *rest[1:]]
    elif program == "su" or (program == "sudo" and not rest and {"-i", "-s"} & flags.keys()):
        launch.words = ["sh"]
    if program == "wsl":
        launch.dialect = "bash"
    return [launch]


def _quoted_if_spaced(word: str) -> str:
    return quoted(word) if " " in word else word


def _git(command: Command) -> list[Launch]:
    flags, rest = leading_flags(command.args, "-C -c --git-dir --work-tree")
    if rest[:2] == ["bisect", "run"]:
        return [Launch(rest[2:])]
    if rest[:1] == ["submodule"] and "foreach" in rest:
        _, words = leading_flags(rest[rest.index("foreach") + 1 :], "")
        return [Launch([], " ".join(words), dialect="bash")]
    if rest[:1] == ["rebase"]:
        lines = options.flag_values(command, "-x", "--exec")
        return [Launch([], line, dialect="bash") for line in lines]
    name, _, text = flags.get("-c", "").partition("=")
    if rest and name == "alias." + rest[0]:
        line = text[1:] if text.startswith("!") else "git " + text
        return [Launch([], " ".join([line, *map(quoted, rest[1:])]), dialect="bash")]
    return []


def _tmux(command: Command) -> list[Launch]:
    _, rest = leading_flags(command.args, "-L -S -f")
    if not rest or not rest[0].startswith(("new", "split", "send", "run")):
        return []
    _, words = leading_flags(rest[1:], "-s -t -n -c -x -y -e")
    return [Launch([], " ".join(word for word in words if word not in ("Enter", "C-m")))]


BY_PROGRAM: dict[str, Callable[[Command], list[Launch]]] = {
    **dict.fromkeys(_WRAPPERS, _wrapper),
    **dict.fromkeys(_SUBCOMMANDS, _subcommand),
    "git": _git,
    "tmux": _tmux,
}
