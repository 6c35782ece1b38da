"""What `policy backtest` and `hunt` share: asking, waiting for answers, and printing them."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from agentclient.policy.questions import MAX_DAYS
from agentclient.terminal import printable
from policyhub.cli.api import Api
from policyhub.cli.policy_as_code import EXIT_WAITING
from policyhub.errors import Refused

Command = TypeVar("Command", bound=Callable[..., None])
_LONGEST_PAUSE = 5
_MOST_NAMED = 20
_MOST_UNKNOWN = 5  # rules that are listed though they have only unknown actions


def options(command: Command) -> Command:
    for option in (
        click.option("--json", "as_json", is_flag=True, help="Print JSON."),
        click.option(
            "--id",
            "earlier",
            type=click.IntRange(1),
            help="In place of FILE: show the answers so far to this earlier question.",
        ),
        click.option("--reason", default="", help="Why, for the audit trail. A hunt needs one."),
        click.option(
            "--wait",
            metavar="SECONDS",
            type=click.FloatRange(0, 7 * 86_400),
            default=0,
            help="Wait this long for answers, or until no more are expected.",
        ),
        click.option(
            "--days", type=click.IntRange(1, MAX_DAYS), default=MAX_DAYS, show_default=True
        ),
        click.argument(
            "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
        ),
    ):
        command = option(command)
    return command


def run(
    kind: str,
    file: Path | None,
    days: int,
    wait: float,
    reason: str,
    earlier: int | None,
    as_json: bool,
) -> None:
    if (file is None) == (earlier is None):
        raise click.UsageError(
            "Give a policy FILE to ask about, or the --id of an earlier question."
        )
    api, deadline, pause = Api.from_environment(), time.monotonic() + wait, 0.25
    result = _ask(api, kind, file, days, reason) if file else _fetch(api, kind, earlier)
    while _expects_more(result) and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        result, pause = _fetch(api, result["kind"], result["id"]), min(pause * 1.2, _LONGEST_PAUSE)
    if result["kind"] == "hunt":
        result |= _by_device(api, result["id"])
    if as_json:
        click.echo(json.dumps(result, indent=2))
    else:
        for line in _lines(api, result):
            click.echo(printable(line))
    if result["state"].startswith("awaits"):
        raise SystemExit(EXIT_WAITING)
    if result["state"] in ("rejected", "withdrawn"):
        raise SystemExit(1)


def _ask(api: Api, kind: str, file: Path, days: int, reason: str) -> dict[str, Any]:
    from policyhub.authoring import read_file

    try:
        result: dict[str, Any] = api.post(
            f"{kind}s/", {"text": read_file(file), "days": days, "reason": reason}
        )
    except Refused as error:
        if error.code == "reason-needed":
            raise Refused(f"{error} Give it with --reason.") from error
        if error.status == 404:
            raise Refused("This server is too old for questions. Upgrade it.") from error
        raise
    for warning in result.pop("warnings"):
        click.echo(f"{click.format_filename(file)}: warning: {warning}", err=True)
    return result


def _fetch(api: Api, kind: str, number: int | None) -> dict[str, Any]:
    try:
        result: dict[str, Any] = api.get(f"{kind}s/{number}/")
    except Refused as error:
        if error.status == 404:
            other = "policy backtest" if kind == "hunt" else "hunt"
            fix = f"If it is of the other kind, use `policyhub {other} --id {number}`."
            raise Refused(f"There is no {kind} with the id {number}. {fix}") from error
        raise
    return result


def _expects_more(result: dict[str, Any]) -> bool:
    is_open = result["state"] == "open" and result["unanswered"]["waiting"]
    return bool(is_open or result["state"].startswith("awaits"))


def _by_device(api: Api, number: int) -> dict[str, Any]:
    rows = [*api.each(f"hunts/{number}/matches/", page_size=1000)]
    silent = api.each(f"hunts/{number}/devices/", status="unanswered", page_size=1000)
    return {
        # A row comes twice if an answer arrives between two pages.
        "matches": [*{(it["device_id"], it["rule"]): it for it in rows if it["actions"]}.values()],
        "possible_matches": [it for it in rows if not it["actions"]],
        "unanswered_devices": [
            {key: it[key] for key in ("device", "device_id", "status")} for it in silent
        ],
    }


def _lines(api: Api, result: dict[str, Any]) -> Iterator[str]:
    is_hunt, devices = result["kind"] == "hunt", result["devices"]
    title = f"{'Hunt' if is_hunt else 'Back-test'} {result['id']}, of {result['title']}"
    if devices["asked"]:
        answered = f"{devices['answered']:,} of {devices['asked']:,} devices answered"
        yield f"{title}: {answered}. Actions judged: {result['actions']:,}."
    else:
        yield f"{title}: {api.url}/reviews/{result['change']}/"
    yield from result["notes"]
    counted = [it for it in result["rules"] if it["actions"] or it["unknown"]]
    counted.sort(key=lambda it: (-it["new"], -it["actions"], -it["unknown"]))
    shown = sum(bool(it["actions"]) for it in counted) + _MOST_UNKNOWN
    yield from _table(counted[:shown], ("rule", "actions", "devices", "new", "unknown"))
    if rest := counted[shown:]:
        yield f"{len(rest):,} more have no match, and at most {rest[0]['unknown']:,} unknown."
    if (quiet := len(result["rules"]) - len(counted)) and devices["answered"]:
        yield f"Rules that matched nothing in these answers: {quiet:,}."
    if is_hunt:
        named = result["unanswered_devices"][:_MOST_NAMED]
        silent = [it | {"no_answer": it["status"].replace("_", " ")} for it in named]
        columns = ("device", "rule", "actions", "new", "unknown", "first", "last")
        yield from _table(result["matches"] + result["possible_matches"][:_MOST_NAMED], columns)
        yield from _table(silent, ("device", "no_answer"))
        if max(len(result[it]) for it in ("possible_matches", "unanswered_devices")) > _MOST_NAMED:
            yield "There are more devices with no answer, or only unknown actions. --json has all."
    if result["state"] in ("open", "awaits-approval", "awaits-signature"):
        again = f"policyhub {'hunt' if is_hunt else 'policy backtest'} --id {result['id']}"
        yield from (
            "",
            f"For later answers: `{again}`, or {api.url}/{result['kind']}s/{result['id']}/",
        )


def _table(rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    if not rows:
        return
    cells = [[name.upper().replace("_", " ") for name in columns]]
    cells += [
        [f"{it:,}" if isinstance(it, int) else it or "" for it in map(row.get, columns)]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = [">" if isinstance(rows[0][name], int) else "<" for name in columns]
    yield ""
    for line in cells:
        aligned = zip(line, sides, widths, strict=True)
        yield "  ".join(f"{text:{side}{width}}" for text, side, width in aligned).rstrip()
