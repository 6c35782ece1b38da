import json
import os
from collections.abc import Callable
from typing import IO, Any

import click

from agentclient import relay
from agentclient.agents import registry
from agentclient.agents.protocol import Call
from agentclient.cli import explanation, options
from agentclient.engine import pause
from agentclient.engine.compiled import Compiled
from agentclient.engine.place import Place
from agentclient.errors import ClientError
from agentclient.gate import gate
from agentclient.judging import judge
from agentclient.machine import Machine
from agentclient.simulation import (
    ACTIONS,
    AGENTS,
    GOES_WITH,
    SESSION,
    Simulation,
    read_arguments,
    simulate,
)
from agentclient.terminal import printable


def _arguments(_context: click.Context, _option: click.Parameter, text: str | None) -> object:
    try:
        return None if text is None else read_arguments(text)
    except ClientError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("reference", required=False)
@click.option("--shell", metavar="COMMAND", help="A command line. It is judged, never run.")
@click.option("--dialect", type=click.Choice(["bash", "powershell"]), help="The command's shell.")
@click.option("--read", "--file", "read", metavar="PATH", help="A file to read.")
@click.option("--write", metavar="PATH", help="A file to write.")
@click.option("--content", metavar="TEXT", help="With --write, what is written.")
@click.option("--delete", metavar="PATH", help="A file, or a folder with all in it, to delete.")
@click.option("--fetch", metavar="URL", help="A web page to fetch.")
@click.option("--mcp", metavar="TOOL", help="An MCP tool to call.")
@click.option("--server", metavar="NAME", help="With --mcp, the server's name.")
@click.option("--url", metavar="URL", help="With --mcp, a remote server's address.")
@click.option("--command", metavar="LINE", help="With --mcp, a local server's launch line.")
@click.option(
    "--arguments", metavar="JSON", callback=_arguments, help="With --mcp, the tool's arguments."
)
@click.option("--tool", metavar="NAME", help="Any other tool to call.")
@click.option("--subagent", metavar="TYPE", help="A subagent to start.")
@click.option("--prompt", metavar="TEXT", help="A prompt to send.")
@click.option("--model", metavar="NAME", help="The session's model.")
@click.option("--email", metavar="ADDRESS", help="The session's account.")
@click.option("--payload", type=click.File("rb"), help="A hook's input, or - for standard input.")
@click.option(
    "--agent",
    type=click.Choice(AGENTS),
    help="The agent that acts, or whose payload it is. [default: cursor]",
)
@click.option("--cwd", default="", help="The working directory, if it is not yours.")
@options.workspaces
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.pass_obj
def command(
    machine: Machine,
    /,
    reference: str | None,
    payload: IO[bytes] | None,
    agent: str | None,
    cwd: str,
    workspaces: tuple[str, ...],
    as_json: bool,
    **described: Any,
) -> None:
    """Show what an agent is told about an action, and why. Needs no root, and records nothing.

    Describe the action, give a hook's --payload, or give the REFERENCE of a denial in your log.
    """
    example = {name: value for name, value in described.items() if value is not None}
    _check(example, others=(payload is not None) + (reference is not None))
    if reference is not None and (agent or cwd or workspaces):
        raise click.UsageError("A denial has its own agent and folders. Give its REFERENCE alone.")
    policy = options.policy_in_force(machine)

    def locate(call: Call) -> Place:
        return gate.place_of(machine, call, os.environ.get("HOME", ""))

    if reference is not None:
        result = explanation.of_denial(machine, policy, options.denial(machine, reference))
    elif payload is not None:
        result = explanation.of_simulation(_replay(policy, agent or "cursor", payload, locate))
    else:
        here = options.place_here(machine, workspaces, cwd)
        simulation = simulate(policy, example, agent, here, locate, reads_settings=True)
        result = explanation.of_simulation(simulation)
    result["paused"] = pause.current(machine) is not None
    text = "\n".join(map(printable, explanation.lines(result, with_answer=payload is not None)))
    click.echo(json.dumps(result, indent=2) if as_json else text)


def _check(example: dict[str, Any], others: int) -> None:
    """Refuse options that do not go together. `others` counts --payload and a REFERENCE."""
    actions = len(example.keys() & ACTIONS) or bool(example.keys() & SESSION)
    if actions + others != 1:
        names = ", ".join(f"--{name}" for name in (*ACTIONS, *SESSION))
        raise click.UsageError(f"Give one of {names}, --payload and a REFERENCE.")
    # --dialect is accepted with any action, so that a script can always give it.
    for name in (example.keys() & GOES_WITH) - {"dialect"}:
        if GOES_WITH[name] not in example:
            raise click.UsageError(f"--{name} only goes with --{GOES_WITH[name]}.")


def _replay(
    policy: Compiled, agent: str, file: IO[bytes], locate: Callable[[Call], Place]
) -> Simulation:
    given = relay.PayloadReader()
    given.feed(file.read(relay.MAX_PAYLOAD + 1024))
    module = registry.load(agent)
    return Simulation([judge(policy, module, given.data(), policy.os, locate, given.fault)])
