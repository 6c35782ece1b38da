"""What this device sends, for its developer to inspect."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from agentclient.engine import store
from agentclient.ledger import chain, history, intake, requests
from agentclient.machine import Machine
from agentclient.policy.release import collects_tools
from agentclient.sync import question_files, state, tool_list


class Shared(NamedTuple):
    """What events hold only if the settings say so."""

    subjects: bool = False  # commands and paths
    tools: bool = False  # the names of MCP servers and their tools


def shared(machine: Machine) -> Shared:
    if (policy := store.source(machine)) is None:
        return Shared()
    return Shared(policy["settings"]["telemetry"] == "commands", collects_tools(policy))


def messages(machine: Machine, last: int | None = None) -> Iterator[dict[str, Any]]:
    """The report, the list of tools, each event and request, and each question's answer."""
    device_state = state.load(machine)
    yield {
        "route": "check-in",
        "state": "each round",
        "report": state.report(machine, device_state),
    }
    if listed := tool_list.load(machine):
        yield {"route": "tools", "state": "when it changes", "list": listed}
    rows: list[dict[str, Any]] = []
    note = None
    if os.path.exists(chain.path(machine)):
        with chain.reading(machine) as ledger:
            note = ledger.note("progress")
            for link in ledger.links():
                sent = "sent" if link.seq <= ledger.acknowledged else "waiting"
                rows.append({"state": sent, "seq": link.seq, "event": _decoded(link.body)})
    upcoming = intake.preview(
        machine, note, with_subjects=shared(machine).subjects, servers=tool_list.servers(machine)
    )
    rows += [{"state": "next", "event": event} for event in upcoming]
    for row in rows[-(last or 0) :]:
        yield {"route": "events", **row}
    answered = {outcome.reference for outcome in device_state.requests}
    for entry in history.requests(machine):
        yield {
            "route": "requests",
            "state": "sent" if entry.reference in answered else "next",
            "request": requests.from_record(entry, intake.UNKNOWN_USER),
        }
    for asked in question_files.all_of(machine):
        yield {
            "route": "answers",
            "state": "sent" if asked.is_sent else "next" if asked.state == "open" else "dropped",
            "question": asked.question,
            "answer": asked.answer,
        }


def _decoded(body: str) -> object:
    with suppress(ValueError):
        return msgspec.json.decode(body)
    return body
