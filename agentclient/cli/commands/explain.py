import json
import os
import time
from collections.abc import Iterator
from typing import IO, Any

import click

from agentclient import relay
from agentclient.agents import registry
from agentclient.cli import options
from agentclient.cli.summary import printable
from agentclient.engine import examples, pause
from agentclient.engine.decide import decide
from agentclient.engine.verdict import Hit, Verdict
from agentclient.gate import Gate, Request
from agentclient.machine import Machine


@click.command()
@click.option("--shell", metavar="COMMAND", help="A command line. It is judged, never run.")
@click.option("--read", "--file", "read", metavar="PATH", help="A file to read.")
@click.option("--write", metavar="PATH", help="A file to write.")
@click.option("--delete", metavar="PATH", help="A file to delete.")
@click.option("--fetch", metavar="URL", help="A web page to fetch.")
@click.option("--prompt", metavar="TEXT", help="A prompt to send.")
@click.option("--payload", type=click.File("rb"), help="A hook's input, or - for standard input.")
@click.option(
    "--agent",
    type=click.Choice([*registry.NAMES, registry.GENERIC]),
    default="cursor",
    help="Whose payload it is.",
)
@click.option("--dialect", type=click.Choice(["bash", "powershell"]), help="The command's shell.")
@click.option("--cwd", default="", help="The working directory, if it is not yours.")
@options.workspaces
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.pass_obj
def command(
    machine: Machine,
    /,
    payload: IO[bytes] | None,
    agent: str,
    dialect: str | None,
    cwd: str,
    workspaces: tuple[str, ...],
    as_json: bool,
    **actions: str | None,
) -> None:
    """Show the verdict on an action, and the rule behind it. Needs no root, and records nothing."""
    given = {name: value for name, value in actions.items() if value is not None}
    if len(given) + (payload is not None) != 1:
        raise click.UsageError(
            "Give one of --shell, --read, --write, --delete, --fetch, --prompt and --payload."
        )
    policy = options.policy_in_force(machine)
    if payload is None:
        action = examples.action_of(given | {"dialect": dialect or ""})
        result = _described(decide(policy, action, options.place_here(machine, workspaces, cwd)))
    else:
        result = _replayed(machine, agent, payload)
    result["paused"] = pause.current(machine) is not None
    click.echo(
        json.dumps(result, indent=2) if as_json else "\n".join(map(printable, _lines(result)))
    )


def _replayed(machine: Machine, agent: str, file: IO[bytes]) -> dict[str, Any]:
    given = relay.Input()
    given.feed(file.read(relay.MAX_PAYLOAD + 1024))
    home = os.environ.get("HOME", "")
    reply = Gate(machine).answer(Request(agent, given.data(), time.monotonic(), home, given.fault))
    result = _described(reply.verdict or Verdict([])) | {"answer": json.loads(reply.output)}
    for record in reply.records:
        if record["kind"] == "call" and "error" in record:
            result |= {"error": record["error"], "verdict": record.get("verdict", "allow")}
    return result


def _described(verdict: Verdict) -> dict[str, Any]:
    rules = [_rule(hit) for hit in (*verdict.hits, *verdict.exempted)]
    return {"verdict": verdict.outcome, "command": verdict.command, "rules": rules}


def _rule(hit: Hit) -> dict[str, Any]:
    origin = hit.origin
    return {
        "rule": hit.rule["id"],
        "action": hit.action,
        "set": origin["name"],
        "layer": origin["layer"],
        "release": origin["number"],
        "enforced": hit.enforced and not hit.exemption,
        "exempt": bool(hit.exemption),
        "matched": hit.subject.replace("\0", "..."),
        "message": " ".join(filter(None, (hit.rule["message"], hit.note))),
        "contact": origin["contact"],
    }


def _lines(result: dict[str, Any]) -> Iterator[str]:
    yield f"Verdict: {result['verdict']}"
    if result["paused"]:
        yield "The client is paused, so no verdict is applied for now."
    if "error" in result:
        yield f"The gate could not judge it, so `on_error` decided: {result['error']}."
    elif not result["rules"]:
        yield "No rule matches."
    if result["command"]:
        yield f"Runs as: {result['command']}"
    for rule in result["rules"]:
        lifted = "lifted by an exemption" if rule["exempt"] else "in monitor mode"
        yield ""
        yield f"{rule['rule']}: {rule['action']}" + ("" if rule["enforced"] else f", {lifted}")
        yield f"  Set      {rule['set']}, {rule['layer']} layer, release {rule['release']}"
        for name in ("matched", "message", "contact"):
            if rule[name]:
                yield f"  {name.capitalize():<9}{rule[name]}"
    if "answer" in result:
        yield from ("", f"The agent is told: {json.dumps(result['answer'])}")
