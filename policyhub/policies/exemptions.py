"""Exemptions, the only way to loosen a rule."""

import json
import re
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from policyhub.accounts.audit import Actor, record
from policyhub.accounts.permissions import APPROVE, AUTHOR
from policyhub.authoring.problems import closest
from policyhub.errors import Conflict, Forbidden, Refused
from policyhub.fleet import group_names, heartbeats
from policyhub.fleet.models import Device
from policyhub.policies import changes, diffs, index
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


def definitions(rules: list[str]) -> dict[str, str]:
    """Return each rule's live definition as text, which is empty if no release has that id."""
    live = _live()
    return {rule: "\n".join(diffs.outline(live[rule])) if rule in live else "" for rule in rules}


def _live() -> dict[str, object]:
    """Every rule and hook of the stable and candidate releases, by full id."""
    found: dict[str, object] = {}
    digests = [digest for digest, _ in index.named_releases(index.build())]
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
    details = asdict(terms) | {
        "expires": terms.expires.isoformat(),
        "repo": _normal_repo(terms.repo),
    }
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
    change.exemption = exemption
    if exemption.device_id:
        _grant_covered_requests(actor, exemption.device_id)
    record(actor, "exemption.create", exemption, after=change.details)


def _grant_covered_requests(actor: Actor, device_id: int) -> None:
    """Grant each of the device's requests from whose live rules it is now exempt."""
    own = Exemption.objects.active().filter(device=device_id).order_by("expires")
    lifted, live = {exemption.rule: exemption for exemption in own}, _live()
    for request in Request.objects.filter(device=device_id, state=Request.State.WAITING):
        rules = [rule for rule in request.rules if rule in live]
        if rules and all(rule in lifted for rule in rules):
            request.state, request.exemption = Request.State.GRANTED, lifted[rules[0]]
            request.decided, request.decided_by = timezone.now(), actor.name
            request.save()
            request.exemptions.set(lifted[rule] for rule in rules)
    heartbeats.clear_cached_answers([device_id])


def may_revoke(actor: Actor, exemption: Exemption) -> bool:
    return actor.can(AUTHOR) or (actor.can(APPROVE) and exemption.approved_by == actor.name)


def revoke(actor: Actor, exemption: Exemption) -> Exemption:
    """End an exemption early. This only tightens, so it needs no review."""
    if not may_revoke(actor, exemption):
        raise Forbidden("Only an author, an admin or whoever approved it can revoke an exemption.")
    with repository.locked():
        exemption = Exemption.objects.get(pk=exemption.pk)
        if exemption.revoked and exemption.in_force:
            raise Conflict("Its revocation already awaits the key holder's signature.")
        if exemption.state != "active":
            raise Conflict(f"This exemption is already {exemption.state}.")
        exemption.revoked, exemption.revoked_by = timezone.now(), actor.name
        exemption.save()
        index.publish()
        heartbeats.clear_cached_answers([exemption.device_id] if exemption.device_id else [])
        before, after = {"state": "active"}, {"state": "revoked"}
        record(actor, "exemption.revoke", exemption, before=before, after=after)
        exemption.refresh_from_db()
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
    group_names.require_existing([terms.group] if terms.group else [], "group")


def _normal_repo(typed: str) -> str:
    """Return a repository as host/path.

    People paste a clone address; devices compare host/path.
    """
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
