"""What a change does, as its reviewer needs to see it."""

import json
from collections.abc import Mapping
from typing import Any

from agentclient.policy import release as signed
from policyhub.authoring import setups
from policyhub.fleet.models import Device
from policyhub.policies import diffs, index, publishing, reach, settings
from policyhub.policies.models import Change, Release


def parts(change: Change) -> list[diffs.Part]:
    """Return a change's diff: against what is live or, once it is made, what it replaced."""
    if change.kind == Change.Kind.RELEASE:
        return publishing.differences(base(change), change.source, _compiled(change))
    if change.kind in (Change.Kind.RETIREMENT, Change.Kind.ROLLBACK):
        old, new = base(change), change.release
        return diffs.of_releases(old.document if old else None, new.document if new else None)
    if change.kind == Change.Kind.HUNT:
        hunt = _compiled(change)
        scope = {**hunt["devices"], "repos": hunt["repos"], "except_repos": hunt["except_repos"]}
        terms = {"days": change.details["days"]} | {key: it for key, it in scope.items() if it}
        asked: dict[str, object] = {"Hunt": terms}
        for rule in hunt["rules"]:
            asked[f"Rule {rule['id']}"] = {rule["kind"]: rule["match"], "unless": rule["unless"]}
        return [part for title in asked for part in diffs.of_values(title, None, asked[title])]
    if change.kind == Change.Kind.GROUPS:
        return [_moved(move) for move in change.details["moves"]]
    if change.kind == Change.Kind.EXEMPTION:
        given = {key: value for key, value in change.details.items() if value}
        return diffs.of_values("Exemption", None, given)
    live = {**settings.approved(), "approvals": index.configuration().approvals}
    before = change.before or {name: live[name] for name in change.details}
    return diffs.of_values("Settings", before, change.details)


def base(change: Change) -> Release | None:
    if change.policy_set is None:
        return None
    if change.before is not None:
        return change.policy_set.releases.filter(number=change.before["release"] or 0).first()
    retiring = change.kind == Change.Kind.RETIREMENT
    return change.policy_set.newest if retiring else change.policy_set.stable


def reach_of(change: Change) -> reach.Reach | None:
    in_review = change.kind == Change.Kind.RELEASE and change.state == Change.State.REVIEW
    return reach.of(_compiled(change)) if in_review else None


def with_setup(change: Change) -> signed.Release | None:
    """Return the release that a change publishes, if that has an agent setup."""
    release = _compiled(change) if change.kind == Change.Kind.RELEASE else None
    return release if release and setups.has_setup(release) else None


def setup_warnings(change: Change) -> list[str]:
    """Return what the lint now says of the agent setup of a release in review."""
    if change.state != Change.State.REVIEW or not with_setup(change):
        return []
    found = publishing.lint(change.source).warnings
    return [str(it) for it in found if it.field.startswith((*setups.KEYS, "context"))]


def _compiled(change: Change) -> signed.Release:
    document: signed.Release = json.loads(change.compiled)
    return document


def _moved(move: Mapping[str, Any], shown: int = 200) -> diffs.Part:
    devices = Device.objects.filter(pk__in=move["devices"][:shown]).order_by("name")
    lines = [f"+joins {name}" for name in move["add"]]
    lines += [f"-leaves {name}" for name in move["remove"]]
    lines += [f" {diffs.visible(device.name)} (id {device.pk})" for device in devices]
    count = len(move["devices"])
    lines += [f" and {count - shown:,} more"] * (count > shown)
    return diffs.Part(f"{count:,} device{'s' * (count > 1)}", "changed", lines)
