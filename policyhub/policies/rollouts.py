"""Giving a release to the fleet step by step, and taking it back."""

from collections.abc import Collection
from dataclasses import replace

from django.db.models import Q, QuerySet
from django.utils import timezone

from policyhub.accounts.audit import Actor, record, refuse_if_newer
from policyhub.accounts.permissions import AUTHOR
from policyhub.authoring.problems import suggest
from policyhub.errors import Conflict, Refused
from policyhub.fleet.models import Group
from policyhub.policies import changes, delivery, drafts, index
from policyhub.policies.models import Change, Period, PolicySet, Release, Rollout
from policyhub.policies.stages import EVERYONE, Stage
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


def start(release: Release, stage: Stage) -> Stage:
    """Whom it goes to. Under the lock, and the caller publishes the index.

    The index has room for one candidate, so a new one takes over the devices of the last.
    """
    policy_set = release.policy_set
    if (last := policy_set.rollout) and not last.withdrawn:
        stage |= last.stage
    _end(policy_set, Rollout.State.REPLACED)
    if stage == EVERYONE:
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
    return stage


def advance(actor: Actor, rollout: Rollout, stage: Stage, *, resume: bool = False) -> Rollout:
    """Give the candidate to more devices. At 100% it becomes the stable release.

    A halted rollout goes on only with `resume`, and may then start again with fewer devices.
    """
    actor.require(AUTHOR)
    check(stage)
    with repository.locked():
        # First, since "that would narrow it" makes no sense to someone who saw another stage.
        refuse_if_newer(actor.version, target_type="policies.rollout", target_id=str(rollout.pk))
        rollout = still_open(rollout)
        before, now = _summary(rollout), timezone.now()
        if rollout.withdrawn and not resume:
            raise Conflict(f"The rollout of {rollout} is halted. {rollout.halt_reason}")
        if rollout.withdrawn:
            rollout.state, rollout.watched_since = Rollout.State.RUNNING, now
        elif not stage.covers(rollout.stage):
            raise Refused(
                f"It goes to {rollout.stage} now, so that would take it away from some devices. "
                "Halt the rollout, and then resume it with fewer."
            )
        rollout.groups, rollout.percent = list(stage.groups), stage.percent
        rollout.withdrawn, rollout.changed = False, now
        if stage == EVERYONE:
            rollout.state, rollout.ended = Rollout.State.COMPLETED, now
        rollout.save()
        if rollout.ended:
            PolicySet.objects.filter(pk=rollout.policy_set_id).update(stable=rollout.release)
            index.publish()
        record(actor, "rollout.advance", rollout, before=before, after=_summary(rollout))
        return rollout


def set_stage(
    actor: Actor, rollout: Rollout, groups: Collection[str] | None, percent: int | None
) -> Rollout:
    """Go to exactly these devices, from any state. What is None stays as it is.

    Going to fewer devices is a halt and a resumption, and is recorded as both.
    """
    with repository.locked():
        rollout = still_open(rollout)
        stage = Stage.of(
            rollout.groups if groups is None else groups,
            rollout.percent if percent is None else percent,
        )
        if not stage.covers(rollout.stage):
            halt(actor, rollout, f"{actor} narrowed it to {stage}.")
        return advance(actor, rollout, stage, resume=True)


def halt(actor: Actor, rollout: Rollout, reason: str) -> Rollout:
    """Devices return to stable at their next check-in. The index is untouched: no key is needed."""
    actor.require(AUTHOR)
    with repository.locked():
        rollout = in_progress(rollout)
        if not rollout.withdrawn:
            before = _summary(rollout)
            rollout.state = rollout.state if rollout.ended else Rollout.State.HALTED
            rollout.halted, rollout.halt_reason = timezone.now(), reason or f"{actor} halted it."
            rollout.save()
            # Until it is signed, its devices have the candidate that it took over from.
            earlier = rollout.policy_set.rollouts.filter(pk__lte=rollout.pk)
            _withdraw(earlier.exclude(state=Rollout.State.COMPLETED))
            rollout.refresh_from_db()
            after = _summary(rollout) | {"reason": rollout.halt_reason}
            record(actor, "rollout.halt", rollout, before=before, after=after, any_version=True)
        return rollout


def earlier_releases(policy_set: PolicySet) -> list[Release]:
    """Those that everyone was once offered, and that came before the stable one. Newest first."""
    if policy_set.stable is None:
        return []
    for_everyone = Q(channel="stable") | Q(release__rollout__state=Rollout.State.COMPLETED)
    offered = Period.objects.filter(for_everyone).values("release")
    earlier = policy_set.releases.filter(pk__in=offered, number__lt=policy_set.stable.number)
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
        policy_set = drafts.locked(policy_set)
        newest = policy_set.newest
        if newest is None:
            raise Conflict(f"{policy_set} has no approved release to roll back.")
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
    rollouts = Rollout.objects.filter(policy_set=change.policy_set)
    number = change.release.number if change.release else 0
    _withdraw(rollouts.filter(release__number__gt=number))
    rollouts.filter(release__number=number).update(withdrawn=False, changed=timezone.now())
    # A rollback names the release that it undoes, so nothing else can make it stale.
    _take_off(replace(actor, version=None), change, Rollout.State.ROLLED_BACK, "set.roll-back")


def retire(actor: Actor, policy_set: PolicySet, note: str = "") -> Change:
    """Take the set off every device. Publishing it again brings it back."""
    actor.require(AUTHOR)
    with repository.locked():
        policy_set = drafts.locked(policy_set)
        if policy_set.newest is None:
            raise Conflict(f"{policy_set} has no approved release, so there is nothing to retire.")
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


def _withdraw(rollouts: QuerySet[Rollout]) -> None:
    rollouts.filter(withdrawn=False).update(withdrawn=True, changed=timezone.now())


def all_in_progress() -> QuerySet[Rollout]:
    """Those that are open, or are replaced and still offered until the signature."""
    sets = delivery.current().sets.values()
    offered = [one.digest for status in sets for one in status.releases if one.is_offered]
    replaced = Q(state=Rollout.State.REPLACED, release__digest__in=offered)
    return Rollout.objects.filter(Q(ended=None) | replaced)


def in_progress(rollout: Rollout) -> Rollout:
    return all_in_progress().filter(pk=rollout.pk).first() or still_open(rollout)


def still_open(rollout: Rollout) -> Rollout:
    rollout = Rollout.objects.get(pk=rollout.pk)
    if rollout.ended:
        raise Conflict(f"The rollout of {rollout} is over: it was {rollout.state}.")
    return rollout


def _summary(rollout: Rollout) -> dict[str, object]:
    return {"state": rollout.state, "groups": rollout.groups, "percent": rollout.percent}
