import os
import sys

import click

from agentclient.cli import options
from agentclient.engine import pause
from agentclient.errors import ClientError
from agentclient.machine import Machine
from agentclient.sandbox import command_line, protected
from agentclient.terminal import printable


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, required=True)
@options.workspaces
@click.option("--dry-run", is_flag=True, help="List what would be protected, and run nothing.")
@click.pass_obj
def command(
    machine: Machine, argv: tuple[str, ...], workspaces: tuple[str, ...], dry_run: bool
) -> None:
    """Run a command with the policy's protected paths enforced by the operating system.

    Uses bubblewrap on Linux and Seatbelt on macOS, and refuses to run without them.
    """
    if not machine.native:
        raise ClientError(f"This computer cannot run commands for {machine.os}.")
    policy = options.policy_in_force(machine)
    found = protected.Protected(gaps=["the client is paused, so nothing is protected"])
    if not pause.current(machine) and machine.os != "windows":
        found = protected.find(policy, options.place_here(machine, workspaces))
        # Whatever the policy, so that nothing inside can allow an action.
        if os.path.isdir(passes := os.path.realpath(machine.passes_dir)):
            found.paths.setdefault(passes, set()).update(("write", "delete"))
    # An agent's hooks run inside too, and must still be able to record, and to use a pass.
    logs = [os.path.realpath(it) for it in machine.shared_dirs if it != machine.passes_dir]
    line = command_line.prefix(machine.os, found, logs)
    for gap in dict.fromkeys(found.gaps):
        click.echo(printable(f"policyhub: not enforced: {gap}"), err=True)
    if dry_run:
        for path, refused in sorted(found.paths.items()):
            click.echo(printable(f"no {', '.join(sorted(refused)):<20} {path}"))
        return
    sys.stderr.flush()
    os.execv(line[0], [*line, *argv])
