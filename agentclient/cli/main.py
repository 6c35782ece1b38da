"""The frame of `policyhub-agent`.

A command is one module in `agentclient.cli.commands` with a click command named `command`. It gets
the `Machine` through `@click.pass_obj`, and fails by raising `ClientError`.
"""

import importlib
import io
import os
import pkgutil
import sys
from typing import Any

import click

from agentclient import __version__
from agentclient.cli import commands
from agentclient.errors import ClientError
from agentclient.machine import HOST_OS, Machine
from agentclient.policy.release import OS


class LazyCommands(click.Group):
    """Imports only the command that runs, and turns failures into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ClientError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly, as `log | head` expects.
        except PermissionError as error:
            raise click.ClickException(
                f"No permission for {error.filename}. Run this command as root or an administrator."
            ) from error
        except OSError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--root",
    type=click.Path(file_okay=False),
    help="Put every path under this folder, as a device of its own.",
)
@click.option(
    "--os",
    "os_name",
    type=click.Choice(["linux", "macos", "windows"], case_sensitive=False),
    default=HOST_OS,
    help="With --root, the system that the folder stands for.",
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def agent(ctx: click.Context, root: str | None, os_name: OS) -> None:
    """Keep this device's coding agents under the company's signed policy."""
    if root == "":
        raise click.UsageError("--root is empty. Name a folder, or leave the option out.")
    if os_name != HOST_OS and root is None:
        raise click.UsageError(f"--os {os_name} needs --root, since this computer runs {HOST_OS}.")
    ctx.obj = _find_install(os_name, root or "")


def own_install(machine: Machine) -> Machine:
    """The install that lives, or would live, in the calling user's home."""
    home = os.path.expanduser("~")
    if machine.root and not home.startswith(machine.root + os.sep):
        homes = "home" if machine.os == "linux" else "Users"
        home = os.path.join(machine.root, homes, os.path.basename(home))
    return Machine(machine.os, machine.root, home)


def _find_install(os_name: OS, root: str) -> Machine:
    system = Machine(os_name, root)
    own = own_install(system)
    if not os.path.exists(system.state("status.json")) and os.path.isdir(own.state_dir):
        return own
    return system


def main() -> None:
    # Under MDM a stream may be ASCII-only, and a name that it cannot show is no reason to fail.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    agent(prog_name="policyhub-agent", windows_expand_args=False)
