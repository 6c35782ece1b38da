"""The `policyhub` command.

Each module of this folder offers a `command`, or a list of `commands`. Groups of one name merge, if
their modules' names start with it. Modules import Django only inside their functions.
"""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from agentclient import __version__
from agentclient.errors import ClientError
from policyhub import cli
from policyhub.errors import Refused


def _discover(prefix: str = "") -> dict[str, click.Command]:
    found: dict[str, click.Command] = {}
    for entry in pkgutil.iter_modules(cli.__path__):
        if not entry.name.startswith(prefix):
            continue
        module = import_module(f"{cli.__name__}.{entry.name}")
        offered = (
            [module.command] if hasattr(module, "command") else getattr(module, "commands", [])
        )
        for command in offered:
            first = found.setdefault(command.name, command)
            if isinstance(first, click.Group) and first is not command:
                first.commands.update(command.commands)
                first.help = first.help or command.help
    return found


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_discover())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _discover(cmd_name).get(cmd_name) or _discover().get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refused, ClientError) as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="policyhub")
def policyhub() -> None:
    """Signed, fleet-wide policy for AI coding agents."""


def main(args: Sequence[str] | None = None) -> None:
    policyhub(args, prog_name="policyhub")
