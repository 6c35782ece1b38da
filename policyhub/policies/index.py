"""The index: the one signed document that says what is live."""

from typing import Any, cast

from django.utils import timezone

from agentclient.policy import release as signed
from agentclient.policy.selection import FORMAT, INDEX_TARGET, default_settings, release_target
from policyhub.policies.models import (
    Change,
    Configuration,
    Exemption,
    Period,
    PolicySet,
    Release,
    Rollout,
)
from policyhub.signing import repository


def configuration() -> Configuration:
    return Configuration.objects.first() or Configuration(pk=1)


def settings() -> signed.Settings:
    return cast(signed.Settings, default_settings() | configuration().settings)


def build() -> signed.Index:
    """The index as it should be. Devices get it once it is signed."""
    stable = PolicySet.objects.exclude(stable=None).values("stable")
    candidates = Rollout.objects.filter(ended=None).values("release")
    sets: dict[str, signed.LiveSet] = {}
    for channel, ids in (("stable", stable), ("candidate", candidates)):
        rows = Release.objects.filter(pk__in=ids)
        for row in rows.values("policy_set__name", "digest", "number", "devices"):
            live = sets.setdefault(row["policy_set__name"], {"stable": None, "candidate": None})
            live[cast(signed.Channel, channel)] = {
                "digest": row["digest"],
                "number": row["number"],
                "devices": row["devices"],
            }
    exemptions = [_entry(exemption) for exemption in Exemption.objects.active().order_by("pk")]
    return {"format": FORMAT, "sets": sets, "settings": settings(), "exemptions": exemptions}


def publish() -> None:
    """Hand the index and its releases to the repository, in the caller's locked transaction."""
    index = build()
    rows = Release.objects.filter(digest__in=[digest for digest, _ in named(index)])
    files = {release_target(digest): text for digest, text in rows.values_list("digest", "text")}
    repository.publish({INDEX_TARGET: repository.index_text(index), **files})
    _finish_changes()


def named(index: signed.Index) -> set[tuple[str, str]]:
    """The digest and channel of each release in an index."""
    return {
        (pointer["digest"], channel)
        for live in index["sets"].values()
        for channel, pointer in (("stable", live["stable"]), ("candidate", live["candidate"]))
        if pointer
    }


def note_signed(index: signed.Index, **_: Any) -> None:
    """Keep the history of what was live when."""
    now, begun = timezone.now(), named(index)
    for pk, digest, channel in Period.objects.filter(end=None).values_list(
        "pk", "release__digest", "channel"
    ):
        if (digest, channel) in begun:
            begun.remove((digest, channel))
        else:
            Period.objects.filter(pk=pk).update(end=now)
    for digest, channel in sorted(begun):
        release = Release.objects.only("pk").get(digest=digest)
        Period.objects.create(release=release, channel=channel, start=now)
        if channel == "candidate":
            Rollout.objects.filter(release=release).update(watched_since=now)
    _finish_changes()


def _finish_changes() -> None:
    if not repository.awaits_signature():
        Change.objects.filter(state=Change.State.SIGNING).update(state=Change.State.LIVE)


def _entry(exemption: Exemption) -> signed.Exemption:
    entry: signed.Exemption = {
        "id": str(exemption.pk),
        "rule": exemption.rule,
        "expires": int(exemption.expires.timestamp()),
    }
    if exemption.device_id:
        entry["device"] = str(exemption.device_id)
    elif exemption.group:
        entry["group"] = exemption.group
    else:
        entry["repo"] = exemption.repo
    return entry
