import json

import click
import msgspec

from agentclient.cli import summary
from agentclient.machine import Machine
from agentclient.sync import state, status


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
@click.option("--rules", is_flag=True, help="List every rule, hook and file, however many.")
@click.option("--short", is_flag=True, help="Print one word: ok, pending, paused or failing.")
@click.option("--check", is_flag=True, help="Exit 1 unless the health is ok.")
@click.pass_obj
def command(machine: Machine, as_json: bool, rules: bool, short: bool, check: bool) -> None:
    """Show what applies here and whether it works. Needs no root and no network."""
    now = status.describe(machine, state.load(machine))
    if as_json:
        # In full, since on the wire a field that has its default is left out.
        agents = [msgspec.structs.asdict(agent) for agent in now.agents]
        document = msgspec.structs.asdict(now) | {"agents": agents}
        click.echo(json.dumps(msgspec.to_builtins(document), indent=2))
    elif short:
        click.echo(now.health)
    else:
        summary.show(now, rules=rules)
    if check and now.health != "ok":
        raise SystemExit(1)
