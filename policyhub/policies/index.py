"""The index: the one signed document that says what is live."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeAlias, cast

from django.utils import timezone

from agentclient.policy import questions
from agentclient.policy import release as signed
from agentclient.policy.selection import (
    FORMAT,
    INDEX_TARGET,
    default_settings,
    exemptions_in,
    release_target,
)
from policyhub.policies.models import (
    Change,
    Configuration,
    Exemption,
    Period,
    PolicySet,
    Release,
    Rollout,
    SignedIndex,
)
from policyhub.signing import documents, repository

# Gives the questions that are open under these settings: each one's entry, and its text.
QuestionSource: TypeAlias = Callable[[signed.Settings], list[tuple[signed.QuestionPointer, str]]]
_question_sources: list[QuestionSource] = []


def question_source(source: QuestionSource) -> None:
    """Register where the questions come from, since their app is above this one."""
    _question_sources.append(source)


def configuration() -> Configuration:
    return Configuration.objects.first() or Configuration(pk=1)


def settings() -> signed.Settings:
    return cast(signed.Settings, default_settings() | configuration().settings)


def build() -> signed.Index:
    """The index as it is approved, but for its questions. Devices get it once it is signed."""
    active = list(Exemption.objects.active().order_by("pk"))
    index: signed.Index = {
        "format": FORMAT,
        "sets": approved_sets(),
        "settings": settings(),
        "exemptions": [_entry(one) for one in active if one.matcher is None],
    }
    if narrowed := [_narrowed_entry(one) for one in active if one.matcher is not None]:
        index["narrowed_exemptions"] = narrowed
    return index


def approved_sets() -> dict[str, signed.LiveSet]:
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
    return sets


def publish() -> None:
    """Hand the index and what it names to the repository, in the caller's locked transaction."""
    index = build()
    rows = Release.objects.filter(digest__in=[digest for digest, _ in named_releases(index)])
    files = {release_target(digest): text for digest, text in rows.values_list("digest", "text")}
    for source in _question_sources:
        for pointer, text in source(index["settings"]):
            index.setdefault("questions", []).append(pointer)
            files[questions.target(pointer["digest"])] = text
    repository.publish({INDEX_TARGET: documents.target_text(index), **files})
    _finish_changes(index)


def named_releases(index: signed.Index) -> set[tuple[str, str]]:
    """The digest and channel of each release in an index."""
    return {
        (pointer["digest"], channel)
        for live in index["sets"].values()
        for channel, pointer in (("stable", live["stable"]), ("candidate", live["candidate"]))
        if pointer
    }


def note_signed(index: signed.Index, digest: str, is_first: bool, **_: Any) -> None:
    """Keep the history of what was signed when."""
    now = timezone.now()
    if is_first:
        _adopt(index["settings"])
    SignedIndex(digest, signed=now, settings=index["settings"]).save()
    _note_releases(index, now)
    ids = [int(entry["id"]) for entry in exemptions_in(index)]
    Exemption.objects.filter(pk__in=ids, signed=None).update(signed=now)
    gone = Exemption.objects.filter(signed__isnull=False, dropped=None).exclude(pk__in=ids)
    gone.update(dropped=now)
    _finish_changes(index)


def _adopt(first: signed.Settings) -> None:
    """Store the settings in which a new install differs from the defaults."""
    defaults, stored = default_settings().items(), configuration()
    own = {name: value for name, value in first.items() if (name, value) not in defaults}
    stored.settings = own | stored.settings
    stored.save()


def _note_releases(index: signed.Index, now: datetime) -> None:
    begun = named_releases(index)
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


def _finish_changes(index: signed.Index) -> None:
    """Once this index is the signed one, each change that waited is in it, or was overtaken."""
    if repository.awaits_signature():
        return
    waiting = Change.objects.filter(state=Change.State.SIGNING)
    for change in waiting.defer("source", "compiled"):
        if _is_in(index, change):
            change.state, change.signed = Change.State.LIVE, timezone.now()
        else:
            change.state = Change.State.VOIDED
            why = "A later change took its place before it was signed."
            change.closing_note = f"{change.closing_note} {why}".strip()
        change.save(update_fields=["state", "signed", "closing_note"])


def _is_in(index: signed.Index, change: Change) -> bool:
    match change.kind:
        case Change.Kind.RELEASE | Change.Kind.ROLLBACK if change.release_id:
            return Period.objects.filter(release=change.release_id, end=None).exists()
        case Change.Kind.RETIREMENT | Change.Kind.ROLLBACK:
            return not Period.objects.filter(
                release__policy_set=change.policy_set_id, channel="stable", end=None
            ).exists()
        case Change.Kind.EXEMPTION:
            return Exemption.objects.in_force().filter(changes=change).exists()
        case Change.Kind.SETTINGS:
            return any(item in index["settings"].items() for item in change.details.items())
    return True


def _narrowed_entry(exemption: Exemption) -> signed.NarrowedExemption:
    own = {"kind": exemption.kind, "matcher": exemption.matcher, "requires": exemption.requires}
    return cast(signed.NarrowedExemption, {**_entry(exemption), **own})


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
