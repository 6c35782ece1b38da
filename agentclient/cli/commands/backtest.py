import json
import subprocess
import time
from collections import defaultdict, deque
from datetime import datetime
from typing import Any

import click
import msgspec

from agentclient.errors import ClientError
from agentclient.install.users.helper_start import python_command
from agentclient.ledger import spool
from agentclient.machine import Machine
from agentclient.policy import questions
from agentclient.policy.release import Release
from agentclient.replay import counting, judging
from agentclient.replay.actions import PastAction
from agentclient.replay.tally import Tally
from agentclient.sync.status import iso
from agentclient.terminal import printable

SHOWN = 20
# The policy format's checker. It is a program of its own, since the client imports no server code.
_CHECKER = "policyhub.authoring.program"


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--days",
    type=click.IntRange(1, questions.MAX_DAYS),
    default=questions.MAX_DAYS,
    show_default=True,
)
@click.option(
    "-n",
    "--lines",
    type=click.IntRange(1),
    default=SHOWN,
    show_default=True,
    help="Show the latest N actions of each rule.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def command(machine: Machine, file: str, days: int, lines: int, as_json: bool) -> None:
    """Show which of your agents' past actions a policy file's rules would have matched.

    Nothing is enforced or sent. It needs no root, and no setting.
    """
    question = questions.of_release(_compiled(file), "backtest", days, time.time())
    if not question["rules"]:
        raise ClientError(
            f"{printable(file)} has no rules and no packs, so there is nothing to test."
        )
    latest: dict[tuple[int, bool], deque[PastAction]] = defaultdict(lambda: deque(maxlen=lines))

    def keep(action: PastAction, outcome: judging.Outcome) -> None:
        for number in outcome.matched | outcome.unknown:
            latest[number, number in outcome.unknown].append(action)

    tally = counting.count(machine, question, spool.user_label(), on_match=keep)
    shown = {
        (question["rules"][number]["id"], unknown): sorted(actions, key=lambda it: it.time)
        for (number, unknown), actions in latest.items()
    }
    if as_json:
        click.echo(json.dumps(_as_json(tally, shown), indent=2))
    else:
        _print(tally, shown, days)


def _compiled(file: str) -> Release:
    done = subprocess.run(python_command(_CHECKER, file), capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").splitlines()
        raise ClientError("\n".join(map(printable, said)))
    return msgspec.json.decode(done.stdout, type=Release)


def _described(action: PastAction) -> dict[str, str]:
    call = action.calls[0] if action.calls else None
    told = next((it for it in ("deny", "ask", "rewrite") if it in action.told), "allow")
    return {
        "time": iso(action.time),
        "agent": call.agent if call else "",
        "verdict": told,
        "type": call.type if call else "",
        "subject": judging.shown(call) if call else "",
    }


def _as_json(tally: Tally, shown: dict[tuple[str, bool], list[PastAction]]) -> dict[str, Any]:
    return {
        "actions": tally.actions,
        "days": tally.days,
        "rules": [
            {"rule": it.rule, "actions": it.actions, "new": it.new, "unknown": it.unknown}
            for it in tally.rules
        ],
        **{
            key: [
                {"rule": it.rule, **_described(action)}
                for it in tally.rules
                for action in shown.get((it.rule, unknown), ())
            ]
            for key, unknown in (("matches", False), ("unknown", True))
        },
    }


def _print(tally: Tally, shown: dict[tuple[str, bool], list[PastAction]], days: int) -> None:
    click.echo(
        f"Your recorded actions: {tally.actions:,}. Your history reaches into {tally.days} of the "
        f"last {days} days."
    )
    with_counts = [it for it in tally.rules if it.actions or it.unknown]
    for counted in sorted(with_counts, key=lambda it: -it.actions):
        click.secho(
            f"\n{counted.rule}: {counted.actions:,} matched, {counted.new:,} new, "
            f"{counted.unknown:,} unknown",
            bold=True,
        )
        # Those that are unknown are often many and alike, so a few stand for them.
        unknown = shown.get((counted.rule, True), [])[-3:]
        for mark, actions in ((" ", shown.get((counted.rule, False), [])), ("?", unknown)):
            for action in actions:
                it = _described(action)
                what = f"{it['type']:<7} {it['subject'][:200]}" if it["type"] else "(not recorded)"
                when = f"{datetime.fromtimestamp(action.time):%Y-%m-%d %H:%M}"
                line = f"{mark} {when}  {it['agent']:<7} {it['verdict']:<8}{what}"
                click.echo(printable(line.rstrip()))
    if rest := len(tally.rules) - len(with_counts):
        click.echo(f"\nRules that matched nothing: {rest:,}.")
