"""The fleet-wide settings, and whether changes need approval."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from agentclient.agents import registry
from agentclient.agents.cursor.config import EVENTS
from policyhub.accounts.audit import Actor, record
from policyhub.accounts.permissions import ADMINISTER
from policyhub.authoring.problems import suggest
from policyhub.errors import Refused
from policyhub.fleet import group_names
from policyhub.policies import changes, index
from policyhub.policies.models import Change
from policyhub.signing import documents, repository

AGENTS = registry.titles()
MAX_LINGER_MS = 1_000
_SHAPES: dict[str, Any] = {
    "telemetry": Literal["findings", "commands"],
    "telemetry_groups": list[str],
    "collect_tools": bool,
    "questions": Literal["off", "backtests", "hunts"],
    "on_error": Literal["deny", "allow"],
    "fail_closed": bool,
    "linger_ms": Annotated[int, msgspec.Meta(ge=0, le=MAX_LINGER_MS)],
    "agents": list[str],
    "except_agents": list[str],
    "extra_events": Annotated[list[str], msgspec.Meta(max_length=50)],
}


def approved() -> dict[str, Any]:
    """Every setting. The index names the later ones only once they have been set."""
    repository.initialize()
    return {"except_agents": [], "collect_tools": False, "questions": "off", **index.settings()}


def propose(actor: Actor, values: Mapping[str, Any], note: str = "") -> Change | None:
    """Propose these values for the settings. Returns None if they are so already."""
    actor.require(ADMINISTER)
    cleaned = {name: _clean(name, value) for name, value in values.items()}
    with repository.locked():
        live = approved()
        differing = {name: value for name, value in cleaned.items() if live[name] != value}
        if not differing:
            return None
        group_names.require_existing(differing.get("telemetry_groups", []), "telemetry_groups")
        change = Change(
            kind=Change.Kind.SETTINGS,
            subject=f"settings:{documents.digest(json.dumps(differing, sort_keys=True))}",
            title=f"Change the setting{'s' * (len(differing) > 1)} {', '.join(differing)}",
            note=note,
            details=differing,
        )
        return changes.submit(actor, change, apply)


def apply(actor: Actor, change: Change) -> None:
    live = approved()
    change.before = {name: live[name] for name in change.details}
    configuration = index.configuration()
    configuration.settings |= change.details
    configuration.save()
    for other in changes.waiting().filter(kind=Change.Kind.SETTINGS).exclude(pk=change.pk):
        if shared := sorted(other.details.keys() & change.details.keys()):
            why = f"Another change of {', '.join(shared)} was made first. Propose it again."
            changes.discard(actor, other, Change.State.VOIDED, why)
    record(actor, "settings.change", configuration, before=change.before, after=change.details)


def require_approvals(actor: Actor, on: bool, note: str = "") -> Change | None:
    """Turn approvals on at once, or propose to turn them off, which is itself reviewed."""
    actor.require(ADMINISTER)
    with repository.locked():
        if changes.approvals_on() == on:
            return None
        change = Change(
            kind=Change.Kind.APPROVALS,
            subject="approvals",
            title=f"Turn approvals {'on' if on else 'off'}",
            note=note,
            details={"approvals": on},
        )
        return changes.submit(actor, change, apply_approvals)


def apply_approvals(actor: Actor, change: Change) -> None:
    configuration = index.configuration()
    change.before = {"approvals": configuration.approvals}
    configuration.approvals = change.details["approvals"]
    configuration.save()
    record(actor, "approvals.change", configuration, before=change.before, after=change.details)


def _clean(name: str, value: Any) -> Any:
    if name not in _SHAPES:
        raise Refused(f"There is no setting {name[:80]}. {suggest(name, _SHAPES)}", field=name)
    try:
        value = msgspec.convert(value, _SHAPES[name])
    except msgspec.ValidationError as error:
        raise Refused(f"{name}: {error}.", field=name) from error
    if name == "agents":
        value = [agent for agent in value if agent != "cursor"]  # older clients always wire it
    if name in ("agents", "except_agents") and (unknown := sorted(set(value) - set(AGENTS))):
        hint = suggest(unknown[0], AGENTS)
        raise Refused(f"There is no agent {unknown[0][:80]}. {hint}", field=name)
    if name == "extra_events":
        for event in value:
            _check_event(event)
    return sorted(set(value)) if isinstance(value, list) else value


def _check_event(event: str) -> None:
    if known := {known.lower(): known for known in EVENTS}.get(event.lower()):
        raise Refused(f"Clients already know the event {known}.", field="extra_events")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,63}", event):
        raise Refused(
            f"{event[:80]} is not an event's name, which is one word such as beforeFileMove.",
            field="extra_events",
        )
