import sys
from contextlib import suppress

import click

from agentclient.cli import options
from agentclient.cli.summary import not_covered
from agentclient.errors import ClientError
from agentclient.ledger import records, spool
from agentclient.ledger.entries import Entry
from agentclient.ledger.redaction import redact
from agentclient.ledger.requests import MAX_REASON
from agentclient.machine import Machine
from agentclient.policy.messages import MAX_OTHER_RULES, RequestOutcome
from agentclient.sync import rounds, state, state_folder
from agentclient.terminal import printable


@click.command()
@click.argument("reference")
@click.option("--reason", help="Why you need it. Approvers read this.")
@click.option("--attach", is_flag=True, help="Also send the redacted command, after a preview.")
@click.option("--yes", "-y", is_flag=True, help="With --attach, do not ask after the preview.")
@click.pass_obj
def command(machine: Machine, reference: str, reason: str | None, attach: bool, yes: bool) -> None:
    """Ask for an exemption from the rules behind a denial's REFERENCE. Needs no root."""
    denial = options.denial(machine, reference)
    if not denial.matches:
        raise ClientError(
            f"No rule is behind the reference {printable(denial.reference)}, so none can be lifted."
            f" `policyhub-agent explain {printable(denial.reference)}` says what happened."
        )
    if own := [match.rule for match in denial.matches if not match.release]:
        raise ClientError(printable(f"{own[0]} is the gate's own rule, which no exemption lifts."))
    rules = [match.rule for match in denial.matches]
    request: records.RequestRecord = {
        "kind": "request",
        "reference": denial.reference,
        "rule": rules[0],
        "other_rules": rules[1 : 1 + MAX_OTHER_RULES],
        "reason": _reason(reason),
        "subject": _previewed(denial, yes) if attach else "",
    }
    if request["subject"]:
        request["type"] = denial.type
    if not spool.append(machine, request):
        raise ClientError(f"Cannot write to {machine.spool_dir}. Is the disk full?")
    asked, fate = [rules[0], *request["other_rules"]], "is queued, and goes out with the next sync"
    if outcome := _deliver(machine, denial.reference):
        asked = [outcome.rule, *outcome.other_rules]
        fate = "was sent" if outcome.state == "waiting" else f"was {outcome.state}"
    click.echo(printable(f"Your request to lift {', '.join(asked)} {fate}."))
    for line in not_covered([rule for rule in rules if rule not in asked]):
        click.echo(printable(line))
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
    click.echo("They may lift the rule for just this. Every laptop can then read what they name.")
    try:
        return subject if agreed or click.confirm("Attach it?") else ""
    except click.Abort:
        raise ClientError("Nothing was sent. To attach it without a question, add --yes.") from None


def _deliver(machine: Machine, reference: str) -> RequestOutcome | None:
    """Sync at once, and return the server's answer. None if the caller lacks the rights to."""
    with suppress(ClientError, OSError):
        with state_folder.locked(machine, wait=5):
            rounds.Round(machine, thorough=False).run()
        return next((it for it in state.load(machine).requests if it.reference == reference), None)
    return None
