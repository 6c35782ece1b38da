import os

import click

from agentclient.install import uninstall
from agentclient.machine import Machine
from agentclient.sync import enrollment
from agentclient.terminal import printable


@click.command()
@click.option("--purge", is_flag=True, help="Also remove the launcher, which open editors call.")
@click.pass_obj
def command(machine: Machine, purge: bool) -> None:
    """Take the hooks and the agent setup out, and restore each file. Needs no server.

    Exits 1 if a system file could not be restored. A second run tries it again.
    """
    if not os.path.isdir(machine.state_dir):
        click.echo("The client is not installed here, so there is nothing to remove.")
        return
    enrollment.report_uninstall(machine)
    left = uninstall.uninstall(machine, purge=purge)
    for problem in left.in_homes:
        click.echo(printable(f"Warning: {problem}"), err=True)
    for problem in left.in_system:
        click.echo(printable(f"Error: {problem}"), err=True)
    if left.in_system:
        raise SystemExit(1)
    click.echo("Removed the hooks and the policy.")
