import json
import os
from datetime import datetime

import click
import msgspec

from agentclient.ledger import chain, export, history
from agentclient.ledger.entries import Entry, EntryMatch
from agentclient.machine import Machine
from agentclient.sync import identity, outgoing
from agentclient.terminal import printable

SHOWN = 50
_OTHERS_SHOWN = 5


@click.command()
@click.option("-n", "--lines", type=click.IntRange(1), help=f"The latest N. [default: {SHOWN}]")
@click.option("--findings", is_flag=True, help="Only actions that a rule matched.")
@click.option("--verify", is_flag=True, help="Check the ledger's hash chain; exit 1 if broken.")
@click.option(
    "--outgoing", "sent", is_flag=True, help="Print what is sent to the server, as NDJSON."
)
@click.option(
    "--export",
    "export_as",
    type=click.Choice(["ndjson", "otlp"], case_sensitive=False),
    is_flag=False,
    flag_value="ndjson",
    help="Print the whole log for other tools, with secrets redacted.",
)
@click.pass_obj
def command(
    machine: Machine,
    lines: int | None,
    findings: bool,
    verify: bool,
    sent: bool,
    export_as: str | None,
) -> None:
    """Show your agents' recent decisions. Needs no root."""
    if verify + sent + bool(export_as) > 1:
        raise click.UsageError("Choose one of --verify, --outgoing and --export.")
    if verify:
        _verify(machine)
    elif sent:
        for message in outgoing.messages(machine, lines):
            click.echo(json.dumps(msgspec.to_builtins(message)))
    else:
        entries = [e for e in history.decisions(machine) if e.matches or not findings]
        _show(machine, entries[-(lines or (0 if export_as else SHOWN)) :], export_as)


def _show(machine: Machine, entries: list[Entry], export_as: str | None) -> None:
    if export_as == "otlp":
        click.echo(json.dumps(export.otlp(entries, identity.identify(machine).hostname)))
    elif export_as:
        for entry in entries:
            click.echo(json.dumps(export.as_dict(entry)))
    else:
        for entry in entries:
            click.echo(printable(_line(entry)))
        if not entries:
            click.echo("No decisions yet. They appear here as your coding agents work.")


def _verify(machine: Machine) -> None:
    if not os.path.exists(chain.path(machine)):
        click.echo("The ledger is empty, so there is no chain to check.")
        return
    with chain.reading(machine) as ledger:
        count, waiting = ledger.verify(), ledger.head - ledger.acknowledged
    click.echo(f"The chain is intact. Records: {count}. Awaiting the server: {waiting}.")


def _rules(entry: Entry) -> list[str]:
    """Those behind the verdict, then the others that matched, then those that were lifted."""

    def name(match: EntryMatch) -> str:
        return match.rule if match.enforced else f"{match.rule} (not enforced)"

    others = entry.other_matches[:_OTHERS_SHOWN]
    more = len(entry.other_matches) - len(others) + entry.omitted_matches
    return [
        *map(name, entry.matches),
        *(f"also {name(match)}" for match in others),
        *([f"and {more:,} more"] if more else []),
        *(f"{rule} (exempt)" for rule in dict.fromkeys(entry.exemptions.values())),
    ]


def _line(entry: Entry) -> str:
    if entry.kind == "hook":
        outcome = "skipped under an exemption" if entry.exemptions else entry.outcome
        what = f"{'hook':<8}{entry.hook}: {outcome}"
    elif entry.kind == "signal":
        what = f"{'signal':<8}{entry.signal}: {entry.outcome}  {entry.detail}"
    else:
        notes = _rules(entry)
        notes += ["allowed once by the developer"] if entry.allowed_once else []
        notes += [f"ref {entry.reference}"] if entry.reference and entry.matches else []
        notes += [f"error: {entry.error}"] if entry.error else []
        subject = export.as_dict(entry).get("subject", "")[:200]
        what = f"{entry.verdict:<8}{entry.type or entry.point:<7} {subject}"
        what += f"  [{', '.join(notes)}]" if notes else ""
    return (
        f"{datetime.fromtimestamp(entry.time):%Y-%m-%d %H:%M:%S}  {entry.agent:<7} {what}".rstrip()
    )
