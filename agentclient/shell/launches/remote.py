"""Commands that run on another machine or in a container."""

from __future__ import annotations

from agentclient.shell import flag_syntax
from agentclient.shell.launches.launch import Launch, first, leading_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agentclient.shell.commands import Command

_SSH_FLAGS = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"


def _flags_of(key: str) -> str:
    return " ".join(flag_syntax.flags_with_value(key))


def _ssh(command: Command) -> list[Launch]:
    _, rest = leading_flags(command.args, _SSH_FLAGS)
    _, words = leading_flags(rest[1:], _SSH_FLAGS)
    if words:
        return [Launch([], " ".join(words), dialect="bash", site="remote")]
    return [Launch(["sh"], dialect="bash", site="remote")] if command.stdin else []


def _container(command: Command) -> list[Launch]:
    composes = command.program.endswith("compose")
    _, rest = leading_flags(command.args, _flags_of("docker compose" if composes else "docker"))
    if rest[:1] in (["compose"], ["container"]):
        _, rest = leading_flags(rest[1:], _flags_of("docker compose"))
    if rest[:1] not in (["exec"], ["run"]):
        return []
    flags, rest = leading_flags(rest[1:], _flags_of("docker run"))
    words = rest[1:]
    if entrypoint := first(flags, "--entrypoint"):
        words = [entrypoint, *words]
    elif rest and (tool := _tool_of_image(rest[0])):
        words = [tool, *words]
    return [Launch(words, dialect="bash", site="container")]


def _tool_of_image(image: str) -> str:
    name = image.rpartition("/")[2].partition(":")[0].removesuffix("-cli")
    return name if name in ("terraform", "kubectl", "helm", "aws") else ""


def _pod(command: Command) -> list[Launch]:
    args = command.args
    if "--" not in args or not {"exec", "run", "debug", "rsh"} & set(args[: args.index("--")]):
        return []
    return [Launch(args[args.index("--") + 1 :], dialect="bash", site="container")]


BY_PROGRAM: dict[str, Callable[[Command], list[Launch]]] = {
    "ssh": _ssh,
    **dict.fromkeys(("docker", "podman", "nerdctl", "docker-compose"), _container),
    **dict.fromkeys(("kubectl", "oc"), _pod),
}
