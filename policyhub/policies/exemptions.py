"""Exemptions, the only way to loosen a rule."""

import json
import re
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from policyhub.accounts.audit import Actor, record
from policyhub.accounts.permissions import AUTHOR
from policyhub.authoring.problems import closest
from policyhub.errors import Conflict, Refused
from policyhub.fleet import heartbeats
from policyhub.fleet.models import Device
from policyhub.policies import changes, diffs, index, rollouts
from policyhub.policies.models import Change, Exemption, Release, Request
from policyhub.signing import documents, repository

LONGEST = timedelta(days=366)
_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^@/]+@)?([^/:]+)(?::\d+/|[:/]|$)/*(.*?)(?:\.git)?/*")


@dataclass(frozen=True)
class Terms:
    rule: str
    reason: str
    expires: datetime
    device: int | None = None
    group: str = ""
    repo: str = ""


def live_ids() -> list[str]:
    return sorted(_live())


def definition(rule: str) -> str:
    """What an exemption would lift. Empty if no live release has that id."""
    found = _live().get(rule)
    return "\n".join(diffs.outline(found)) if found else ""


def _live() -> dict[str, object]:
    """Every rule and hook of the stable and candidate releases, by full id."""
    found: dict[str, object] = {}
    digests = [digest for digest, _ in index.named(index.build())]
    for release in Release.objects.filter(digest__in=digests).defer("source"):
        found |= {rule["id"]: rule for rule in release.document["rules"]}
        found |= {hook["id"]: hook for of in release.document["hooks"].values() for hook in of}
    return found


def propose(actor: Actor, terms: Terms) -> Change:
    actor.require(AUTHOR)
    with repository.locked():
        return changes.submit(actor, as_change(terms), apply)


def as_change(terms: Terms) -> Change:
    _check(terms)
    details = asdict(terms) | {"expires": terms.expires.isoformat(), "repo": _repo(terms.repo)}
    whom = [details[key] for key in ("rule", "device", "group", "repo")]
    exemption = _unsaved(details)
    return Change(
        kind=Change.Kind.EXEMPTION,
        subject=f"exemption:{documents.digest(json.dumps(whom))}",
        title=f"Exempt {exemption.scope} from {exemption.rule}",
        note=terms.reason,
        details=details,
    )


def apply(actor: Actor, change: Change) -> None:
    exemption = _unsaved(change.details)
    if exemption.expires <= timezone.now():
        raise Conflict(
            "This exemption has expired while it waited. Reject it, and propose another."
        )
    exemption.created_by, exemption.approved_by = change.proposed_by, change.approved_by
    exemption.save()
    if exemption.device_id:
        asked = Request.objects.filter(device=exemption.device_id, rule=exemption.rule)
        asked.filter(state=Request.State.WAITING).update(
            state=Request.State.GRANTED,
            exemption=exemption,
            decided=timezone.now(),
            decided_by=actor.name,
        )
        heartbeats.forget_answers([exemption.device_id])
    record(actor, "exemption.create", exemption, after=change.details)


def revoke(actor: Actor, exemption: Exemption) -> Exemption:
    """This only tightens, so it needs no review."""
    actor.require(AUTHOR)
    with repository.locked():
        exemption = Exemption.objects.get(pk=exemption.pk)
        if exemption.state != "active":
            raise Conflict(f"This exemption is already {exemption.state}.")
        exemption.revoked, exemption.revoked_by = timezone.now(), actor.name
        exemption.save()
        index.publish()
        before, after = {"state": "active"}, {"state": "revoked"}
        record(actor, "exemption.revoke", exemption, before=before, after=after)
        return exemption


def _check(terms: Terms) -> None:
    if [terms.device is not None, bool(terms.group), bool(terms.repo)].count(True) != 1:
        raise Refused("An exemption is for exactly one of a device, a group or a repository.")
    if not terms.reason.strip():
        raise Refused("Say why the exemption is needed.", field="reason")
    if not timedelta() < terms.expires - timezone.now() <= LONGEST:
        raise Refused("The expiry must be in the future, and within a year.", field="expires")
    if terms.rule not in (ids := live_ids()):
        short = [full for full in ids if full.partition("/")[2] == terms.rule]
        near = short[0] if short else closest(terms.rule, ids)
        hint = f"Did you mean {near}?" if near else "Give it in full, as set/id."
        raise Refused(f"No live rule or hook has the id {terms.rule}. {hint}", field="rule")
    if terms.device is not None and not Device.objects.active().filter(pk=terms.device).exists():
        raise Refused(f"No active device has the id {terms.device}.", field="device")
    rollouts.check_groups([terms.group] if terms.group else [], "group")


def _repo(typed: str) -> str:
    """People paste a clone address; devices compare host/path."""
    if not typed:
        return ""
    found = _REMOTE.fullmatch(typed.strip().lower())
    if found is None or not found[2] or re.search(r"\s", found[0]):
        raise Refused(
            "Give the repository as host/path, such as git.example.com/acme/shop.", field="repo"
        )
    return f"{found[1]}/{found[2]}"


def _unsaved(details: dict[str, Any]) -> Exemption:
    return Exemption(
        rule=details["rule"],
        reason=details["reason"],
        expires=datetime.fromisoformat(details["expires"]),
        device_id=details["device"],
        group=details["group"],
        repo=details["repo"],
    )
