"""Giving a release to the fleet step by step, and taking it back."""

from collections.abc import Collection

from django.utils import timezone

from policyhub.accounts.audit import Actor, record
from policyhub.accounts.permissions import AUTHOR
from policyhub.authoring.problems import suggest
from policyhub.errors import Conflict, Refused
from policyhub.fleet.models import Group
from policyhub.policies import changes, drafts, index
from policyhub.policies.models import Change, Period, PolicySet, Release, Rollout
from policyhub.policies.stages import Stage
from policyhub.signing import repository


def check(stage: Stage) -> None:
    if not 0 <= stage.percent <= 100:
        raise Refused("The percentage must be from 0 to 100.", field="percent")
    if not stage.percent and not stage.groups:
        raise Refused("Choose a pilot group, or a percentage above 0.", field="percent")
    check_groups(stage.groups, "groups")


def check_groups(names: Collection[str], field: str) -> None:
    known = list(Group.objects.values_list("name", flat=True)) if names else []
    for name in names:
        if name not in known:
            hint = suggest(name, known) if known else "Make it first, under Groups."
            raise Refused(f"There is no group named {name[:100]}. {hint}", field=field)


def start(release: Release, stage: Stage) -> None:
    """Under the lock. The caller publishes the index."""
    policy_set = release.policy_set
    _end(policy_set, Rollout.State.REPLACED)
    if stage.percent == 100:
        policy_set.stable = release
    else:
        Rollout.objects.create(
            policy_set=policy_set,
            release=release,
            baseline=policy_set.stable,
            groups=list(stage.groups),
            percent=stage.percent,
        )
    policy_set.retired = None
    policy_set.save(update_fields=["stable", "retired"])


def advance(actor: Actor, rollout: Rollout, stage: Stage) -> Rollout:
    """Set who gets the candidate, and resume if halted. At 100% it becomes the stable release."""
    actor.require(AUTHOR)
    check(stage)
    with repository.locked():
        rollout = still_open(rollout)
        before = _summary(rollout)
        if rollout.state == Rollout.State.HALTED:
            rollout.state, rollout.watched_since = Rollout.State.RUNNING, timezone.now()
        rollout.groups, rollout.percent = list(stage.groups), stage.percent
        if stage.percent == 100:
            rollout.state, rollout.ended = Rollout.State.COMPLETED, timezone.now()
        rollout.save()
        if rollout.ended:
            PolicySet.objects.filter(pk=rollout.policy_set_id).update(stable=rollout.release)
            index.publish()
        record(actor, "rollout.advance", rollout, before=before, after=_summary(rollout))
        return rollout


def halt(actor: Actor, rollout: Rollout, reason: str) -> Rollout:
    """Devices return to stable at their next check-in. The index is untouched: no key is needed."""
    actor.require(AUTHOR)
    with repository.locked():
        rollout = still_open(rollout)
        if rollout.state == Rollout.State.RUNNING:
            before = _summary(rollout)
            rollout.state, rollout.halted = Rollout.State.HALTED, timezone.now()
            rollout.halt_reason = reason or f"{actor} halted it."
            rollout.save()
            after = _summary(rollout) | {"reason": rollout.halt_reason}
            record(actor, "rollout.halt", rollout, before=before, after=after)
        return rollout


def earlier_releases(policy_set: PolicySet) -> list[Release]:
    """Those that everyone once had, and that came before the stable one. Newest first."""
    if policy_set.stable is None:
        return []
    was_stable = Period.objects.filter(channel="stable").values("release")
    earlier = policy_set.releases.filter(pk__in=was_stable, number__lt=policy_set.stable.number)
    return list(earlier.defer("source", "text"))


def fallback(policy_set: PolicySet) -> Release | None:
    """Where one click goes: past any release that has itself been rolled back."""
    if policy_set.rollout:
        return policy_set.stable
    rollbacks = policy_set.changes.filter(kind=Change.Kind.ROLLBACK)
    undone = {details["from"] for details in rollbacks.values_list("details", flat=True)}
    return next((old for old in earlier_releases(policy_set) if old.number not in undone), None)


def roll_back(
    actor: Actor, policy_set: PolicySet, number: int | None = None, *, undo: int | None = None
) -> Change:
    """Needs no second person, since it can only name what was live before.

    `undo` is the release that the caller means to be rid of, so that two clicks go back once.
    """
    actor.require(AUTHOR)
    with repository.locked():
        policy_set = PolicySet.objects.get(pk=policy_set.pk)
        newest = policy_set.newest
        if newest is None:
            raise Conflict(f"{policy_set} is not live, so there is nothing to roll back.")
        if undo not in (None, newest.number):
            raise Conflict(f"The newest release is now {newest}, so nothing was rolled back.")
        release = _rollback_target(policy_set, number)
        change = Change(
            kind=Change.Kind.ROLLBACK,
            subject=f"rollback:{policy_set.name}",
            title=f"Roll back {newest}" + (f" to #{release.number}" if release else ""),
            policy_set=policy_set,
            release=release,
            details={"from": newest.number},
        )
        return changes.make_now(actor, change, _apply_rollback)


def _rollback_target(policy_set: PolicySet, number: int | None) -> Release | None:
    if number is None:
        release = fallback(policy_set)
        if release is None and not policy_set.rollout:
            raise Conflict(f"{policy_set} has no earlier release to go back to. Retire it instead.")
        return release
    stable = [policy_set.stable] if policy_set.stable and policy_set.rollout else []
    for release in (*stable, *earlier_releases(policy_set)):
        if release.number == number:
            return release
    raise Conflict(
        f"A rollback goes to an earlier release that everyone once had, and #{number} is not one. "
        "Publish its text again instead."
    )


def _apply_rollback(actor: Actor, change: Change) -> None:
    _take_off(actor, change, Rollout.State.ROLLED_BACK, "set.roll-back")


def retire(actor: Actor, policy_set: PolicySet, note: str = "") -> Change:
    """Take the set off every device. Publishing it again brings it back."""
    actor.require(AUTHOR)
    with repository.locked():
        policy_set = PolicySet.objects.get(pk=policy_set.pk)
        if policy_set.newest is None:
            raise Conflict(f"{policy_set} is not live, so there is nothing to retire.")
        change = Change(
            kind=Change.Kind.RETIREMENT,
            subject=drafts.subject(policy_set),
            title=f"Retire {policy_set}",
            note=note,
            policy_set=policy_set,
        )
        return changes.submit(actor, change, apply_retirement)


def apply_retirement(actor: Actor, change: Change) -> None:
    _take_off(actor, change, Rollout.State.REPLACED, "set.retire")


def _take_off(actor: Actor, change: Change, state: Rollout.State, action: str) -> None:
    """Put the change's release, or nothing, in place of whatever is live."""
    policy_set = PolicySet.objects.get(changes=change)
    newest = policy_set.newest
    change.before = {"release": newest and newest.number}
    _end(policy_set, state)
    policy_set.stable = change.release
    policy_set.retired = None if change.release else timezone.now()
    policy_set.save(update_fields=["stable", "retired"])
    after = {"release": change.release and change.release.number}
    record(actor, action, policy_set, before=change.before, after=after)


def _end(policy_set: PolicySet, state: Rollout.State) -> None:
    policy_set.rollouts.filter(ended=None).update(state=state, ended=timezone.now())


def still_open(rollout: Rollout) -> Rollout:
    rollout = Rollout.objects.get(pk=rollout.pk)
    if rollout.ended:
        raise Conflict(f"The rollout of {rollout} is over: it was {rollout.state}.")
    return rollout


def _summary(rollout: Rollout) -> dict[str, object]:
    return {"state": rollout.state, "groups": rollout.groups, "percent": rollout.percent}
