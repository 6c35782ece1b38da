import os
import re
import time

import click

from agentclient.engine import pause
from agentclient.errors import ClientError
from agentclient.machine import Machine
from agentclient.sync import pausing, rounds, state, status

LONGEST = 30 * 86_400
_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}
_PART = (
    r"(\d{1,7}(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) *"
)


@click.command()
@click.option("--for", "duration", metavar="TIME", help="Such as 30m, 4h or 2d; at most 30d.")
@click.option("--reason", help="Why. It is reported to the server.")
@click.option("--end", is_flag=True, help="Enforce again now.")
@click.pass_obj
def command(machine: Machine, duration: str | None, reason: str | None, end: bool) -> None:
    """The emergency stop: allow everything for a while. Needs root, but no server."""
    if end == bool(duration) or (duration and not (reason or "").strip()):
        raise click.UsageError(
            'Use `--for 4h --reason "..."` to pause, or `--end` to stop pausing.'
        )
    until = int(time.time() + _seconds(duration)) + 1 if duration else 0
    if not os.path.isdir(machine.private_dir):
        raise ClientError("This device is not enrolled, so there is nothing to pause.")
    if until:
        pausing.start(machine, until, (reason or "").strip())
        click.echo(f"Paused until {status.iso(until)}. No rule is enforced until then.")
        if state.load(machine).setup_files:
            click.echo("The agent setup stays in the agents' own settings, and still applies.")
    else:
        click.echo("Enforcing again." if pause.end(machine) else "This device was not paused.")
    if not rounds.report_now(machine):
        click.echo("The server will hear of it at the next sync.")


def _seconds(duration: str) -> float:
    text = duration.strip().lower()
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text) else []
    seconds: float = sum(float(number) * _UNITS[unit[0]] for number, unit in parts)
    if not 0 < seconds <= LONGEST:
        raise click.BadParameter(
            "give a time with its unit, such as 30m, 4h or 2d, of at most 30d.", param_hint="--for"
        )
    return seconds
