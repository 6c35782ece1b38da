import json
from dataclasses import asdict
from datetime import datetime, timedelta

import click

from agentclient.ledger import conversations
from agentclient.machine import Machine
from agentclient.terminal import printable

_ROW = "{:<17} {:<8} {:<10} {:>8} {:>6} {:>6} {:>10}  {}"
_DRIFT = {"on-track": "on track", "drifted": "drifted", "unknown": "not enough to say"}


@click.command()
@click.option("-n", "--lines", type=click.IntRange(1), default=20, help="The latest N.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.pass_obj
def command(machine: Machine, lines: int, as_json: bool) -> None:
    """Show your agents' recent conversations. Needs no root."""
    latest = conversations.summaries(machine)[-lines:]
    if as_json:
        click.echo(json.dumps([asdict(conversation) for conversation in latest], indent=2))
    elif not latest:
        click.echo("No conversations yet. They appear here as your coding agents work.")
    else:
        heads = ("STARTED", "AGENT", "ID", "DURATION", "CALLS", "BLOCKS", "TOKENS", "SIGNALS")
        for row in (heads, *map(_row, latest)):
            click.echo(printable(_ROW.format(*row).rstrip()))


def _row(conversation: conversations.Conversation) -> tuple[object, ...]:
    signals = [f"{name} x{count}" for name, count in conversation.signals.items()]
    signals += (
        [f"drift: {_DRIFT.get(conversation.drift, conversation.drift)}"]
        if conversation.drift
        else []
    )
    return (
        f"{datetime.fromtimestamp(conversation.started):%Y-%m-%d %H:%M}",
        conversation.agent,
        conversation.id[:8],
        str(timedelta(seconds=round(conversation.seconds))),
        conversation.tool_calls,
        conversation.blocks,
        "-" if conversation.tokens is None else f"{conversation.tokens:,}",
        ", ".join(signals),
    )
