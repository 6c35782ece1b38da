"""What devices are told. It is worked out once per change and process, not once per check-in."""

import hashlib
import json
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from django.db import connection
from django.db.models import Max, Q
from django.utils import timezone

from agentclient.policy import release as signed
from agentclient.policy import selection
from agentclient.policy.messages import RequestOutcome
from policyhub.policies import index as indexes
from policyhub.policies.models import Period, PolicySet, Release, Request, Rollout
from policyhub.policies.stages import EVERYONE, Stage
from policyhub.signing import documents, renewal, repository
from policyhub.signing.models import Metadata, Target

_SHOWN_REQUESTS = 20


@dataclass(frozen=True)
class View:
    """The signed state at one moment. In offline-signing mode it lags behind what is published."""

    stamp: str  # changes whenever any answer could
    revision: str  # the same, except for re-signing
    changed: datetime  # when the index last named other releases
    roots: tuple[str, ...]
    others: Mapping[str, tuple[int, str]]  # each other role's version and text
    index: signed.Index
    index_digest: str
    stages: Mapping[str, Stage]  # by set name, for the candidates that are being given out
    enforcing: frozenset[str]  # digests of the releases that enforce a rule or write a hook
    with_rules: frozenset[str]  # those of them that hold on every agent
    _texts: dict[str, str] = field(default_factory=dict)

    @property
    def first_root(self) -> str:
        return self.roots[0]

    @property
    def root_sha256(self) -> str:
        return documents.digest(self.first_root)

    def metadata(self, versions: Mapping[str, int]) -> dict[str, str]:
        """What differs from the device's. A new root may void its copies, so it brings all."""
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

    def exemptions(self, device_id: str, groups: Collection[str]) -> list[signed.Exemption]:
        """The unexpired ones for this device or its groups."""
        now = time.time()
        return [
            exemption
            for exemption in self.index["exemptions"]
            if exemption["expires"] > now
            and (exemption.get("device") == device_id or exemption.get("group") in groups)
        ]

    def policy(self, device_id: str, os: signed.OS, groups: Collection[str]) -> signed.Policy:
        digests = [pointer["digest"] for pointer in self.releases(device_id, os, groups).values()]
        return selection.assemble(
            {digest: json.loads(self.text(digest)) for digest in digests},
            os,
            settings=self.index["settings"],
            exemptions=self.index["exemptions"],
            device=device_id,
            groups=groups,
        )

    def text(self, digest: str) -> str:
        if digest not in self._texts:
            self._texts[digest] = Release.objects.values_list("text", flat=True).get(digest=digest)
        return self._texts[digest]

    def requests(self, device_id: str) -> list[RequestOutcome]:
        """The device's latest requests. This alone reads the database."""
        rows = Request.objects.filter(device=int(device_id)).prefetch_related("exemption")
        return [self.outcome(request) for request in rows[:_SHOWN_REQUESTS]]

    def outcome(self, request: Request) -> RequestOutcome:
        told = RequestOutcome(
            reference=request.reference, rule=request.rule, state="waiting", note=request.note
        )
        exemption = request.exemption
        if request.state == Request.State.REFUSED:
            told.state = "refused"
        elif exemption and exemption.revoked:
            told.state, told.note = "refused", "It was granted, and later revoked."
        elif exemption and exemption.state == "active" and not self._names(exemption.pk):
            told.note = "It is granted, and waits for the key holder's signature."
        elif exemption:
            told.state, told.expires = "granted", int(exemption.expires.timestamp())
        return told

    def _names(self, exemption_id: int) -> bool:
        return any(entry["id"] == str(exemption_id) for entry in self.index["exemptions"])


_cached: View | None = None


def current(stamp: str | None = None) -> View:
    """A caller that has read the repository's stamp in a query of its own may pass it."""
    global _cached
    stamp = stamp or _stamp()
    view = _cached
    while view is None or view.stamp != stamp:
        # Reading takes several queries and no lock. If a publish came between them, read again.
        try:
            view = _read(stamp)
        except (KeyError, Target.DoesNotExist):
            if _stamp() == stamp:
                raise
        stamp = _stamp()
    _cached = view
    return view


def target(digest: str, device_id: str, os: signed.OS, groups: Collection[str]) -> bytes | None:
    """The index or one of this device's releases."""
    view = current()
    own = {pointer["digest"] for pointer in view.releases(device_id, os, groups).values()}
    if digest in own or digest == view.index_digest:
        return view.text(digest).encode()
    if not digest.isascii() or not digest.isalnum():
        return None
    # A publish may have come between the device's check-in and this request.
    late = Target.objects.filter(pk=digest, dropped__gt=timezone.now() - renewal.GRACE).first()
    if late is None:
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


def _read(stamp: str) -> View:
    rows = list(Metadata.objects.all())
    others = {row.role: (row.version, row.text) for row in rows if row.role != "root"}
    digest = documents.named(documents.load(others["targets"][1]))[selection.INDEX_TARGET]
    text = Target.objects.get(pk=digest).text
    index: signed.Index = json.loads(text)
    stages = _stages(index)
    live = Release.objects.filter(digest__in=[named for named, _ in indexes.named(index)])
    enforcing = live.filter(Q(rule_count__gt=0) | Q(hook_count__gt=0), mode="enforce")
    rule_counts = dict(enforcing.values_list("digest", "rule_count"))
    moments = Period.objects.aggregate(start=Max("start"), end=Max("end")).values()
    return View(
        stamp=stamp,
        revision=hashlib.sha256(f"{digest}{sorted(stages.items())}".encode()).hexdigest()[:32],
        changed=max(filter(None, moments), default=timezone.now()),
        roots=tuple(row.text for row in rows if row.role == "root"),
        others=others,
        index=index,
        index_digest=digest,
        stages=stages,
        enforcing=frozenset(rule_counts),
        with_rules=frozenset(named for named, count in rule_counts.items() if count),
        _texts={digest: text},
    )


def _stages(index: signed.Index) -> dict[str, Stage]:
    """The server's word, so a halt needs no signature. Nor does finishing a signed rollout."""
    running = Rollout.objects.filter(state=Rollout.State.RUNNING)
    by_digest = {
        digest: Stage(tuple(groups), percent)
        for digest, groups, percent in running.values_list("release__digest", "groups", "percent")
    }
    for digest in PolicySet.objects.values_list("stable__digest", flat=True):
        by_digest[digest] = EVERYONE
    return {
        name: by_digest[live["candidate"]["digest"]]
        for name, live in index["sets"].items()
        if live["candidate"] and live["candidate"]["digest"] in by_digest
    }
