"""What check-ins give. It is worked out once per change and process, not once per check-in."""

import hashlib
import json
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.db import connection
from django.db.models import Max
from django.utils import timezone

from agentclient.engine.narrowed import kind_conflict, kinds_by_id
from agentclient.policy import questions, selection
from agentclient.policy import release as signed
from agentclient.policy.messages import RequestOutcome
from policyhub.fleet.models import Device
from policyhub.policies import index as indexes
from policyhub.policies.delivery import narrowed, statuses
from policyhub.policies.models import Change, Exemption, Period, Release, Request, Rollout
from policyhub.policies.stages import Stage
from policyhub.signing import documents, renewal, repository
from policyhub.signing.models import Metadata, Target

_SHOWN_REQUESTS = 20


@dataclass(frozen=True)
class SignedState:
    """The signed state at one moment. With offline signing it lags behind what is approved."""

    stamp: str  # changes whenever any answer could
    revision: str  # the same, except for re-signing
    changed: datetime  # when a device was last offered another release
    roots: tuple[str, ...]
    others: Mapping[str, tuple[int, str]]  # each other role's version and text
    index: signed.Index
    index_digest: str
    stages: Mapping[str, Stage]  # by set name, for the candidates that are being given out
    sets: Mapping[str, statuses.SetStatus]
    _texts: dict[str, str] = field(default_factory=dict)
    _packed: dict[str, bytes] = field(default_factory=dict)
    _kinds: dict[str, dict[str, str]] = field(default_factory=dict)  # by release, then by rule

    @property
    def first_root(self) -> str:
        return self.roots[0]

    @property
    def root_sha256(self) -> str:
        return documents.digest(self.first_root)

    @property
    def collects_tools(self) -> bool:
        return self.index["settings"].get("collect_tools", False)

    @cached_property
    def groups(self) -> frozenset[str]:
        """The groups that bear on what a device gets."""
        sets = self.index["sets"].values()
        pointers = (it for live in sets for it in (live["stable"], live["candidate"]) if it)
        lists = [
            *(it["devices"]["groups"] + it["devices"]["except_groups"] for it in pointers),
            *(stage.groups for stage in self.stages.values()),
            self.index["settings"]["telemetry_groups"],
            [it["group"] for it in selection.exemptions_in(self.index) if "group" in it],
        ]
        return frozenset(name for names in lists for name in names)

    def metadata(self, versions: Mapping[str, int]) -> dict[str, str]:
        """Return the metadata that differs from the device's.

        A new root may void the device's copies, so it brings all the rest along.
        """
        held = max(versions.get("root", 0), 0)
        roots = {f"{n}.root.json": text for n, text in enumerate(self.roots[held:], held + 1)}
        return roots | {
            f"{role}.json": text
            for role, (version, text) in self.others.items()
            if roots or versions.get(role) != version
        }

    def channels(self, device_id: str, groups: Collection[str]) -> dict[str, signed.Channel]:
        return {
            name: "candidate"
            for name, stage in self.stages.items()
            if stage.includes(name, device_id, groups)
        }

    def releases(
        self, device_id: str, os: signed.OS, groups: Collection[str]
    ) -> dict[str, signed.Pointer]:
        return selection.select(self.index, os, groups, self.channels(device_id, groups))

    def release(
        self, name: str, device_id: str, os: signed.OS, groups: Collection[str]
    ) -> signed.Pointer | None:
        """As `releases`, for one set."""
        if name not in self.index["sets"]:
            return None
        one_set = self.index | {"sets": {name: self.index["sets"][name]}}
        return selection.select(one_set, os, groups, self.channels(device_id, groups)).get(name)

    def is_current(
        self, device_id: str, os: signed.OS, groups: Collection[str], held: Mapping[str, str]
    ) -> bool:
        """Whether these digests, by set name, are exactly those of `releases`."""
        due = self.releases(device_id, os, groups)
        return held == {name: pointer["digest"] for name, pointer in due.items()}

    def offered_to(self, device: Device) -> dict[str, signed.Pointer]:
        """Return the releases that the device's next check-in gives it, by set name."""
        if device.is_shut_out:
            return {}
        return self.releases(str(device.pk), device.system, device.groups)

    def status(self, name: str) -> statuses.SetStatus:
        return self.sets.get(name, statuses.SetStatus())

    def status_of(self, release: Release) -> statuses.ReleaseStatus:
        return self.status(release.policy_set.name).of(release.number, release.digest)

    def label_for(self, rollout: Rollout) -> str:
        """A rollout's state, unless devices are not yet offered what that state says."""
        status, state = self.status_of(rollout.release), rollout.get_state_display().lower()
        if status.label == statuses.AWAITS_SIGNATURE:
            return status.label
        stays = status.is_leaving and rollout.state != Rollout.State.COMPLETED
        return "offered until signed" if stays else state

    def summary_of(self, change: Change) -> str:
        """What check-ins give, now that this change is made."""
        if change.policy_set:
            return self.status(change.policy_set.name).summary
        if change.state == Change.State.SIGNING:
            return statuses.UNSIGNED
        return "" if change.kind == Change.Kind.APPROVALS else statuses.OFFERED

    def policy(self, device_id: str, os: signed.OS, groups: Collection[str]) -> signed.Policy:
        digests = [pointer["digest"] for pointer in self.releases(device_id, os, groups).values()]
        return selection.assemble(
            {digest: json.loads(self.text(digest)) for digest in digests},
            os,
            settings=self.index["settings"],
            exemptions=self.index["exemptions"],
            narrowed_exemptions=self.index.get("narrowed_exemptions", ()),
            device=device_id,
            groups=groups,
        )

    def text(self, digest: str) -> str:
        if digest not in self._texts:
            self._texts[digest] = Release.objects.values_list("text", flat=True).get(digest=digest)
        return self._texts[digest]

    def packed(self, digest: str) -> bytes:
        """The index or a release, as a check-in's answer carries it."""
        if digest not in self._packed:
            self._packed[digest] = zlib.compress(self.text(digest).encode())
        return self._packed[digest]

    def kind_conflicts(self, exemption: Exemption, device: Device | None = None) -> dict[int, str]:
        """For each signed release with the rule, by number: why the matcher does not fit, if so.

        With a device, only for the release that it is offered.
        """
        name = exemption.rule.partition("/")[0]
        if exemption.matcher is None or name not in self.index["sets"]:
            return {}
        pointers = [self.index["sets"][name]["stable"], self.index["sets"][name]["candidate"]]
        if device:
            pointers = [self.release(name, str(device.pk), device.system, device.groups)]
        return {
            pointer["number"]: kind_conflict(exemption.kind, kind)
            for pointer in filter(None, pointers)
            if (kind := self._kinds_in(pointer["digest"]).get(exemption.rule))
        }

    def _kinds_in(self, digest: str) -> dict[str, str]:
        if digest not in self._kinds:
            self._kinds[digest] = kinds_by_id([json.loads(self.text(digest))])
        return self._kinds[digest]

    def request_status(self, request: Request) -> tuple[str, str]:
        """A request's state in a word or two and, if its grant lifts nothing there, why."""
        if request.label == Request.State.GRANTED:
            for one in (it for it in request.exemptions.all() if it.requires and it.in_force):
                about = f"It is granted for a part of {one.rule}, but"
                if why := "".join(self.kind_conflicts(one, request.device).values()):
                    return statuses.LIFTS_NOTHING, f"{about} lifts nothing: {why}."
                if narrowed.is_too_old(request.device, one.requires):
                    return statuses.CLIENT_TOO_OLD, f"{about} the client must be upgraded for that."
        return request.label, ""

    def requests(self, device_id: str) -> list[RequestOutcome]:
        """The device's latest requests. This alone reads the database."""
        rows = Request.objects.filter(device=int(device_id)).prefetch_related("exemptions")
        return [self.outcome(request) for request in rows[:_SHOWN_REQUESTS]]

    def outcome(self, request: Request) -> RequestOutcome:
        outcome = RequestOutcome(
            reference=request.reference,
            rule=request.rule,
            other_rules=request.other_rules,
            state="waiting",
            note=request.note,
        )
        granted, (label, obstacle) = list(request.exemptions.all()), self.request_status(request)
        if request.state == Request.State.REFUSED:
            outcome.state = "refused"
        elif revoked := ", ".join(request.revoked_rules):
            outcome.state, outcome.note = (
                "refused",
                f"It was granted, and later revoked for {revoked}.",
            )
        elif obstacle:
            outcome.state = "waiting" if label == statuses.CLIENT_TOO_OLD else "refused"
            outcome.note = obstacle
        elif label == statuses.AWAITS_SIGNATURE:
            outcome.note = "It is granted, and waits for the key holder's signature."
        elif granted:
            outcome.state = "granted"
            outcome.expires = int(min(one.expires for one in granted).timestamp())
        return outcome


_cached: SignedState | None = None


def current(stamp: str | None = None) -> SignedState:
    """Return the signed state, from this process's cache if the repository has not changed.

    A caller that has read the repository's stamp in a query of its own may pass it.
    """
    global _cached
    stamp = stamp or _stamp()
    signed_state = _cached
    while signed_state is None or signed_state.stamp != stamp:
        # Reading takes several queries and no lock. If a publish came between them, read again.
        try:
            signed_state = _read(stamp)
        except (KeyError, Target.DoesNotExist):
            if _stamp() == stamp:
                raise
        stamp = _stamp()
    _cached = signed_state
    return signed_state


def target(digest: str, device_id: str, os: signed.OS, groups: Collection[str]) -> bytes | None:
    """The index, one of this device's releases, or a stable one that it may fall back on."""
    signed_state = current()
    due, stable = (
        signed_state.releases(device_id, os, groups),
        selection.select(signed_state.index, os, groups, {}),
    )
    own = {pointer["digest"] for pointer in (*due.values(), *stable.values())}
    if digest in own or digest == signed_state.index_digest:
        return signed_state.text(digest).encode()
    if not digest.isascii() or not digest.isalnum():
        return None
    # A publish may have come between the device's check-in and this request.
    late = Target.objects.filter(pk=digest, dropped__gt=timezone.now() - renewal.GRACE).first()
    if late is None or late.name == questions.target(digest):  # Those are for the devices asked.
        return None
    is_index = late.name == selection.INDEX_TARGET
    allowed = is_index or selection.selects(json.loads(late.text)["devices"], os, groups)
    return late.text.encode() if allowed else None


def _stamp() -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT stamp FROM signing_repository")
        row = cursor.fetchone()
    if row is None:
        repository.initialize()
        return _stamp()
    return str(row[0])


def _read(stamp: str) -> SignedState:
    rows = list(Metadata.objects.all())
    others = {row.role: (row.version, row.text) for row in rows if row.role != "root"}
    digest = documents.target_digests(documents.load(others["targets"][1]))[selection.INDEX_TARGET]
    text = Target.objects.get(pk=digest).text
    index: signed.Index = json.loads(text)
    approved, by_digest = indexes.approved_sets(), _stages(index)
    stages = {
        name: by_digest[live["candidate"]["digest"]]
        for name, live in index["sets"].items()
        if live["candidate"] and live["candidate"]["digest"] in by_digest
    }
    moments = [
        *Period.objects.aggregate(Max("start"), Max("end")).values(),
        *Rollout.objects.aggregate(Max("changed")).values(),
    ]
    return SignedState(
        stamp=stamp,
        revision=hashlib.sha256(f"{digest}{sorted(stages.items())}".encode()).hexdigest()[:32],
        changed=max(filter(None, moments), default=timezone.now()),
        roots=tuple(row.text for row in rows if row.role == "root"),
        others=others,
        index=index,
        index_digest=digest,
        stages=stages,
        sets={
            name: statuses.of_set(approved.get(name), index["sets"].get(name), by_digest)
            for name in {*approved, *index["sets"]}
        },
        _texts={digest: text},
    )


def _stages(index: signed.Index) -> dict[str, Stage]:
    """Whom each approved or signed candidate is for, by digest.

    A candidate keeps its last stage for as long as the signed index names it, whatever has been
    decided since. Stages are the server's word, so halting and widening need no signature.
    """
    named = [digest for digest, channel in indexes.named_releases(index) if channel == "candidate"]
    rollouts = Rollout.objects.filter(withdrawn=False)
    rows = rollouts.filter(ended=None) | rollouts.filter(release__digest__in=named)
    return {
        digest: Stage.of(groups, percent)
        for digest, groups, percent in rows.values_list("release__digest", "groups", "percent")
    }
