import click

from agentclient.cli import options, summary
from agentclient.cli.main import own_install
from agentclient.machine import Machine
from agentclient.policy.messages import Scope
from agentclient.sync import enrollment, state


@click.command()
@click.option(
    "--config",
    type=options.SETTINGS_FILE,
    help="Settings as JSON, or - for standard input. Without it, those that MDM delivered.",
)
@click.option(
    "--scope",
    type=click.Choice(["system", "user", "plugin"]),
    help="system (the default) covers every account. user and plugin cover yours, without root.",
)
@click.pass_obj
def command(machine: Machine, config: str | None, scope: Scope | None) -> None:
    """Enroll this device, fetch its policy and write its hooks.

    Safe to repeat. Exits 1 if rejected, and 0 with health `pending` if the server cannot be reached
    or there are no settings yet.
    """
    scope = scope or state.load(machine).scope
    machine = Machine(machine.os, machine.root) if scope == "system" else own_install(machine)
    given = options.read_settings(config)
    first = enrollment.enroll(machine, given, scope)
    summary.show_round(first)
    if any(problem.failing for problem in first.state.all_problems()):
        raise SystemExit(1)
