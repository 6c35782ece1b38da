"""Turns what came of the agent setup into the device's problems, warnings and list of files.

A helper reports only a cause and a place in the plan, and the service picks the text. So no user
can write to the console, and no problem names a user.
"""

import collections
from collections.abc import Iterator, Sequence

from agentclient.agents import registry
from agentclient.install.agent_setup.planning import Destination, Omission, Plan
from agentclient.install.agent_setup.writing import Note, SetupResult
from agentclient.install.outcome import InstallOutcome, SetupStatus
from agentclient.policy.agent_setup import Field, Overruled
from agentclient.policy.messages import Problem

_MAX_NAMED = 5
_MAX_WARNINGS = 20
_SEE_STATUS = "`policyhub-agent status` on the device says more."
# For each cause its code, and its text, in which {what} lists the places.
_CAUSES = {
    "taken": (
        "setup-clash",
        "Someone else's setting, server or skill stays in place of the policy's at {what}. Remove "
        "or rename it to get the policy's.",
    ),
    "disjoint": (
        "setup-clash",
        "Someone else's list at {what} has nothing in common with the policy's, so it was left as "
        "it is and allows what the policy does not. Remove it.",
    ),
    "narrower": (
        "setup-clash",
        "Someone else's list at {what} leaves out servers that the policy lists. Add them there, "
        "or remove that list.",
    ),
    "broken": (
        "setup-file-skipped",
        "The agent setup in {what} was not updated, since the file cannot be parsed or edited. It "
        f"was left alone: mend it. {_SEE_STATUS}",
    ),
    "unwritable": (
        "setup-unwritable",
        f"The agent setup in {{what}} could not be written or removed. {_SEE_STATUS}",
    ),
}


def report_plan(plan: Plan, outcome: InstallOutcome) -> None:
    """Report what the policy asks for that is not even tried."""
    outcome.problems += map(_overruled, plan.setup.overruled)
    needing_root: dict[str, list[str]] = {}
    for omission in plan.omissions:
        if omission.cause == "needs-root":
            needing_root.setdefault(omission.agent, []).append(f"`{omission.field}`")
        else:
            outcome.problems.append(_omitted(omission))
    for agent, fields in needing_root.items():
        detail = (
            f"Without root, {', '.join(fields)} cannot be written for "
            f"{registry.load(agent).TITLE}. Install the client for the whole machine."
        )
        outcome.problems.append(Problem(code="setup-needs-root", detail=detail, agent=agent))


def report_writes(
    destinations: Sequence[Destination],
    results: Sequence[SetupResult | None],
    outcome: InstallOutcome,
) -> None:
    """Report on these destinations, given the machine's result or each home's, if it has one."""
    known = {destination.path: destination for destination in destinations}
    # By cause and agent, each place and how many results have it.
    places: dict[tuple[str, str], collections.Counter[str]] = {}
    causes: dict[str, set[str]] = {}
    failures = [result.warning for result in results if result and result.warning]
    if failures:
        outcome.warnings += failures
        detail = f"The agent setup could not be updated. {_SEE_STATUS}"
        outcome.problems.append(Problem(code="setup-unwritable", detail=detail, failing=True))
    for result in filter(None, results):
        notes = [note for note in result.notes if _matters(note, known.get(note.path))]
        outcome.warnings += [note.warning for note in notes if note.warning][:_MAX_WARNINGS]
        for note in notes:
            destination = known.get(note.path)
            causes.setdefault(note.path, set()).add(note.cause)
            for agent in destination.agents if destination else [""]:
                counter = places.setdefault((note.cause, agent), collections.Counter())
                counter[_place(note, destination)] += 1
    outcome.problems += _problems(places)
    for destination in destinations:
        file = SetupStatus(destination.path, destination.agents, [*destination.fields], "written")
        if found := causes.get(destination.path):
            file.state = "failed" if found & {"broken", "unwritable"} else "clash"
        elif failures:
            file.state = "failed"
        elif not results or None in results:
            file.state = "pending"
        outcome.setup_files.append(file)


def leftovers(result: SetupResult) -> list[str]:
    """What a withdrawal could not undo."""
    notes = (f"The agent setup remains in {note.warning}" for note in result.notes)
    return [*filter(None, [result.warning]), *notes]


def _problems(places: dict[tuple[str, str], collections.Counter[str]]) -> Iterator[Problem]:
    for (cause, agent), counter in places.items():
        named = [
            place + f" (in {count} homes)" * (count > 1 and place[0] == "~")
            for place, count in counter.items()
        ]
        if (more := len(named) - _MAX_NAMED) > 0:
            named[_MAX_NAMED:] = [f"and {more} more"]
        code, text = _CAUSES[cause]
        # As with hooks, only the machine's own files can fail a device.
        is_machine_wide = bool(agent) and any(place[0] != "~" for place in counter)
        yield Problem(
            code=code,
            detail=text.format(what=", ".join(named)),
            failing=is_machine_wide and cause in ("broken", "unwritable", "disjoint"),
            agent=agent,
        )


def _field(note: Note, destination: Destination | None) -> Field | None:
    if destination and 0 <= note.value < len(destination.values):
        return destination.value_fields[note.value]
    return None


def _matters(note: Note, destination: Destination | None) -> bool:
    """Whether to tell of it. A stricter list is no fault, unless it shuts out a listed server."""
    return note.cause != "narrower" or _field(note, destination) == "only_listed_mcp_servers"


def _place(note: Note, destination: Destination | None) -> str:
    if destination is None:
        return "a file that the policy no longer uses"
    if _field(note, destination):
        return f"{destination.path} under `{'.'.join(destination.values[note.value].keys)}`"
    return destination.path


def _overruled(it: Overruled) -> Problem:
    kinds = {"mcp_servers": f"MCP server {it.name}", "skills": f"skill {it.name}"}
    why = "allows only listed servers and is in a higher layer" if it.unlisted else "has its own"
    what = kinds.get(it.field, f"`{it.field}`")
    detail = f"The {what} of the set {it.set} is not used, since the set {it.by} {why}."
    return Problem(code="setup-overruled", detail=detail)


def _omitted(omission: Omission) -> Problem:
    if omission.cause == "unsafe-name":
        detail = f"A skill was not written. Correct it in its set. {omission.detail}."
        return Problem(code="setup-refused", detail=detail.encode(errors="replace").decode())
    detail = f"The agent setup met an error in the client. Please report it: {omission.detail}"
    return Problem(code="internal-error", detail=detail, failing=True, agent=omission.agent)
