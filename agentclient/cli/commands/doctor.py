import json

import click

from agentclient.cli import options
from agentclient.machine import Machine
from agentclient.sync import state
from agentclient.sync.doctor import connection, local
from agentclient.terminal import printable


@click.command()
@click.option("--config", type=options.SETTINGS_FILE, help="Try these settings instead.")
@click.option("--json", "as_json", is_flag=True, help="Print the checks as JSON.")
@click.pass_obj
def command(machine: Machine, config: str | None, as_json: bool) -> None:
    """Find what is wrong and say what to do. It changes nothing; exit 1 if a check failed."""
    given = options.read_settings(config)
    held = state.load(machine)
    checks = [*connection.run_checks(machine, held, given), *local.run_checks(machine, held)]
    checks = list({check.detail: check for check in reversed(checks)}.values())[::-1]
    if as_json:
        click.echo(json.dumps([check._asdict() for check in checks], indent=2))
    else:
        for check in checks:
            result = "FAILED" if check.result == "failed" else check.result
            click.echo(printable(f"{result:<8} {check.name:<12} {check.detail}"))
    if any(check.result == "failed" for check in checks):
        raise SystemExit(1)
