import sys
from contextlib import suppress

import click

from agentclient.cli.summary import printable
from agentclient.errors import ClientError
from agentclient.ledger import history, spool
from agentclient.ledger.redaction import redact
from agentclient.ledger.requests import MAX_REASON
from agentclient.ledger.segments import Entry
from agentclient.machine import Machine
from agentclient.sync import rounds, state


@click.command()
@click.argument("reference")
@click.option("--reason", help="Why you need it. Approvers read this.")
@click.option("--attach", is_flag=True, help="Also send the redacted command, after a preview.")
@click.option("--yes", "-y", is_flag=True, help="With --attach, do not ask after the preview.")
@click.pass_obj
def command(machine: Machine, reference: str, reason: str | None, attach: bool, yes: bool) -> None:
    """Ask for an exemption from the rule behind a denial's REFERENCE. Needs no root."""
    denial = history.denial(machine, reference)
    if denial is None or not denial.matches:
        raise ClientError(
            f"No rule's denial has the reference {printable(reference)} in your log. "
            "`policyhub-agent log --findings` lists them."
        )
    rule = denial.matches[0].rule
    reason = _reason(reason)
    subject = _previewed(denial, yes) if attach else ""
    reference = denial.reference
    if not spool.append(
        machine,
        {
            "kind": "request",
            "reference": reference,
            "rule": rule,
            "reason": reason,
            "subject": subject,
        },
    ):
        raise ClientError(f"Cannot write to {machine.spool_dir}. Is the disk full?")
    click.echo(f"Your request to lift {printable(rule)} {_deliver(machine, reference)}.")
    click.echo("`policyhub-agent status` shows the outcome.")


def _reason(reason: str | None) -> str:
    if reason is None and sys.stdin is not None and sys.stdin.isatty():
        reason = click.prompt("Why do you need it?", prompt_suffix=" ")
    if not (reason := (reason or "").strip()):
        raise click.UsageError('Say why you need it, with --reason "...".')
    if len(reason) > MAX_REASON:
        raise click.UsageError(f"The reason is longer than the limit of {MAX_REASON:,} characters.")
    return reason


def _previewed(denial: Entry, agreed: bool) -> str:
    if not (subject := redact(denial.subject)):
        click.echo("That denial has no command or path to attach.")
        return ""
    click.echo(f"Approvers would see:\n\n    {printable(subject)}\n")
    try:
        return subject if agreed or click.confirm("Attach it?") else ""
    except click.Abort:
        raise ClientError("Nothing was sent. To attach it without a question, add --yes.") from None


def _deliver(machine: Machine, reference: str) -> str:
    """Whoever can read the device's credential need not wait for the service."""
    with suppress(ClientError, OSError):
        with rounds.exclusive(machine, wait=5):
            rounds.Round(machine, thorough=False).run()
        for outcome in state.load(machine).requests:
            if outcome.reference == reference:
                return "was sent" if outcome.state == "waiting" else f"was {outcome.state}"
    return "is queued, and goes out with the next sync"
