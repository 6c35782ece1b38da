import sys

import click

from policyhub.cli.api import Api

_UNSEEN = {
    "too_old": "with a client that is too old",
    "unreported": "not yet reported",
    "cut": "with a list that was cut short",
    "missing": "not enrolled",
}


@click.group("report")
def command() -> None:
    """Print coverage, events or tools."""


@command.command()
@click.option("--format", type=click.Choice(["json", "csv"]), default="json", show_default=True)
@click.option("--state", help="Only devices in this state.")
@click.option("--group", help="Only this group.")
@click.option("--os", help="Only linux, macos or windows.")
@click.option("--agent", help="Only devices with this agent.")
def coverage(**query: str | None) -> None:
    """Print every device with its state."""
    Api.from_environment().download("reports/coverage/", sys.stdout.buffer, **query)


@command.command()
@click.option(
    "--format", type=click.Choice(["ndjson", "csv", "ocsf"]), default="ndjson", show_default=True
)
@click.option(
    "--kind", help="Instead of findings: all, exempted, tamper, hook-failure, signal, gap ..."
)
@click.option("--since", help="From this date or time, in ISO form.")
@click.option("--until", help="Up to this time, or to the end of this date.")
@click.option("--rule", help="Only where this rule matched, by its full id.")
@click.option("--agent", help="Only this agent.")
@click.option("--group", help="Only this group.")
@click.option("--device", help="Only this device, by its id.")
@click.option("--mcp-server", help="Only the calls to this MCP server, by its name.")
def events(**query: str | None) -> None:
    """Print findings, oldest first."""
    Api.from_environment().download("reports/events/", sys.stdout.buffer, **query)


@command.command()
@click.option("--format", type=click.Choice(["json", "csv"]), default="json", show_default=True)
@click.option("--kind", help="Only mcp, skill, plugin or agent.")
@click.option("--agent", help="Only this agent's.")
@click.option("--status", help="Only unreviewed, changed or approved.")
@click.option("--device", help="Only those on this device, by its id.")
def tools(**query: str | None) -> None:
    """Print the fleet's MCP servers, skills, plugins and agents."""
    api = Api.from_environment()
    api.download("reports/tools/", sys.stdout.buffer, **query)
    seen = api.get("tools/visibility/")
    if not seen["collecting"]:
        click.echo("Tools are not collected. An admin can turn on collect_tools.", err=True)
    elif gaps := [f"{seen[name]:,} {why}" for name, why in _UNSEEN.items() if seen[name]]:
        click.echo(f"Some devices may have tools that are not listed: {', '.join(gaps)}.", err=True)
