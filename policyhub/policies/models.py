import json
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from agentclient.engine import narrowed
from agentclient.policy import release as signed
from policyhub.authoring import exemption_matchers
from policyhub.fleet.models import OS_NAMES, Device
from policyhub.policies.stages import Stage
from policyhub.policies.suggestions import Attachment


class PolicySet(models.Model):
    name = models.CharField(max_length=100, unique=True)
    created = models.DateTimeField(default=timezone.now)
    stable = models.ForeignKey("Release", models.PROTECT, "+", null=True, blank=True)
    retired = models.DateTimeField(null=True, blank=True)

    draft = models.TextField(blank=True)
    revision = models.PositiveIntegerField(default=0)
    # The release that the draft started from.
    base = models.ForeignKey("Release", models.PROTECT, "+", null=True, blank=True)
    edited = models.DateTimeField(default=timezone.now)
    edited_by = models.TextField(blank=True)  # empty while the draft has no edits of its own
    # The ids of everyone who wrote part of the draft. None of them may approve it.
    authors = models.JSONField(default=list, blank=True)
    # The options of packs that the draft does not use, by pack, for when one is ticked again.
    unused_packs = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("set", args=[self.name])

    @property
    def has_edits(self) -> bool:
        return bool(self.edited_by)

    @property
    def rollout(self) -> "Rollout | None":
        return self.rollouts.filter(ended=None).select_related("release").first()

    @property
    def newest(self) -> "Release | None":
        """The candidate if there is one, else the stable release."""
        rollout = self.rollout
        return rollout.release if rollout else self.stable


class Release(models.Model):
    """A numbered version of a set, which never changes once it is made."""

    policy_set = models.ForeignKey(PolicySet, models.PROTECT, "releases")
    number = models.PositiveIntegerField()
    digest = models.CharField(max_length=64, unique=True)
    source = models.TextField()
    text = models.TextField()  # the very bytes that are signed
    # Copied from `text`, for the index and for lists.
    layer = models.CharField(max_length=10)
    mode = models.CharField(max_length=10)
    devices = models.JSONField()
    rule_count = models.PositiveIntegerField()
    hook_count = models.PositiveIntegerField()

    published = models.DateTimeField(default=timezone.now)
    published_by = models.TextField()
    approved_by = models.TextField(blank=True)  # empty if approvals were off
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["policy_set", "number"], name="one_release")]

    def __str__(self) -> str:
        return f"{self.policy_set.name} #{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.policy_set.name, self.number])

    @property
    def audience(self) -> str:
        """Its device selectors, in words."""
        systems = " and ".join(OS_NAMES[os] for os in self.devices["os"])
        words = f"{systems} devices" if systems else "All devices"
        if self.devices["groups"]:
            words = f"{words if systems else 'Devices'} in {' or '.join(self.devices['groups'])}"
        excepted = " or ".join(self.devices["except_groups"])
        return f"{words}, except in {excepted}" if excepted else words

    @cached_property
    def document(self) -> signed.Release:
        document: signed.Release = json.loads(self.text)
        return document


class Rollout(models.Model):
    """A candidate release, for pilot groups and a share of the other devices.

    `state` is what has been decided. Devices follow the signed index, which may still name the
    candidate after the rollout has ended: `delivery` says who is offered it.
    """

    class State(models.TextChoices):
        RUNNING = "running"
        HALTED = "halted"
        COMPLETED = "completed"
        ROLLED_BACK = "rolled-back", "Rolled back"
        REPLACED = "replaced"

    policy_set = models.ForeignKey(PolicySet, models.PROTECT, "rollouts")
    release = models.OneToOneField(Release, models.PROTECT)
    baseline = models.ForeignKey(Release, models.PROTECT, "+", null=True, blank=True)
    groups = models.JSONField(default=list, blank=True)
    percent = models.PositiveSmallIntegerField(default=0)
    state = models.CharField(max_length=12, choices=State, default=State.RUNNING)
    started = models.DateTimeField(default=timezone.now)
    # Health is judged from here on, so that what caused one halt cannot cause another.
    watched_since = models.DateTimeField(default=timezone.now)
    halted = models.DateTimeField(null=True, blank=True)
    halt_reason = models.TextField(blank=True)
    ended = models.DateTimeField(null=True, blank=True)
    # Set by a halt or a rollback, which alone take a candidate away from devices that have it.
    withdrawn = models.BooleanField(default=False)
    changed = models.DateTimeField(default=timezone.now)  # its stage, or `withdrawn`

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["policy_set"], condition=models.Q(ended=None), name="one_open_rollout"
            )
        ]

    def __str__(self) -> str:
        return str(self.release)

    def get_absolute_url(self) -> str:
        return reverse("rollout", args=[self.pk])

    @property
    def stage(self) -> Stage:
        return Stage.of(self.groups, self.percent)


class Period(models.Model):
    """A stretch of time in which the signed index named a release."""

    release = models.ForeignKey(Release, models.PROTECT, "periods")
    channel = models.CharField(max_length=10)
    start = models.DateTimeField()
    end = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-start", "-id"]

    def __str__(self) -> str:
        return f"{self.release} as {self.channel}"


class SignedIndex(models.Model):
    """An index that has been signed. A device reports the digest of the one that it holds."""

    digest = models.CharField(max_length=64, primary_key=True)
    signed = models.DateTimeField(db_index=True)  # the last time that it replaced another
    settings = models.JSONField()

    def __str__(self) -> str:
        return self.digest


class Configuration(models.Model):
    """The fleet's one row of settings. `settings` holds what differs from the defaults."""

    settings = models.JSONField(default=dict, blank=True)
    approvals = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "settings"


class Change(models.Model):
    """Something proposed for the fleet. An approval is of exactly this content."""

    class Kind(models.TextChoices):
        RELEASE = "release"
        RETIREMENT = "retirement"
        ROLLBACK = "rollback"
        SETTINGS = "settings"
        APPROVALS = "approvals"
        EXEMPTION = "exemption"
        GROUPS = "groups"
        HUNT = "hunt"

    class State(models.TextChoices):
        REVIEW = "review", "Awaits approval"
        SIGNING = "signing", "Awaits a signature"
        LIVE = "live", "Published"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"
        VOIDED = "voided"

    kind = models.CharField(max_length=12, choices=Kind)
    # What it changes. Of one subject, only the newest change stays in review.
    subject = models.CharField(max_length=120, db_index=True)
    title = models.TextField()
    note = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.REVIEW, db_index=True)
    details = models.JSONField(default=dict, blank=True)
    # What it replaced, once it is made.
    before = models.JSONField(null=True, blank=True)

    policy_set = models.ForeignKey(PolicySet, models.CASCADE, "changes", null=True, blank=True)
    source = models.TextField(blank=True)
    compiled = models.TextField(blank=True)  # the release, before it has a number
    release = models.ForeignKey(Release, models.PROTECT, "changes", null=True, blank=True)
    exemption = models.ForeignKey("Exemption", models.PROTECT, "changes", null=True, blank=True)

    proposed = models.DateTimeField(default=timezone.now)
    proposed_by = models.TextField()
    authors = models.JSONField(default=list, blank=True)  # user ids
    approved_by = models.TextField(blank=True)
    closed = models.DateTimeField(null=True, blank=True)
    closed_by = models.TextField(blank=True)
    closing_note = models.TextField(blank=True)
    signed = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("review", args=[self.pk])

    @property
    def stage(self) -> Stage:
        """Whom a release is proposed for or, once it is made, whom it started with."""
        return Stage.of(self.details["groups"], self.details["percent"])


class ExemptionQuerySet(models.QuerySet["Exemption"]):
    def active(self) -> "ExemptionQuerySet":
        return self.filter(revoked=None, expires__gt=timezone.now())

    def in_force(self) -> "ExemptionQuerySet":
        return self.filter(signed__isnull=False, dropped=None, expires__gt=timezone.now())

    def in_state(self, state: str) -> "ExemptionQuerySet":
        if state == "expired":
            return self.filter(revoked=None, expires__lte=timezone.now())
        return self.exclude(revoked=None) if state == "revoked" else self.active()


class Exemption(models.Model):
    """Lifts one rule or hook for exactly one of a device, a group or a repository.

    With a `matcher` it is narrowed: it lifts the rule only for what that matches.
    """

    STATES = ("active", "expired", "revoked")

    rule = models.CharField(max_length=300)
    matcher = models.JSONField(null=True, blank=True)
    kind = models.CharField(max_length=30, blank=True)  # of the matcher
    device = models.ForeignKey(Device, models.PROTECT, "exemptions", null=True, blank=True)
    group = models.CharField(max_length=100, blank=True)
    repo = models.CharField(max_length=300, blank=True)
    reason = models.TextField()
    expires = models.DateTimeField(db_index=True)
    created = models.DateTimeField(default=timezone.now)
    created_by = models.TextField()
    approved_by = models.TextField(blank=True)
    revoked = models.DateTimeField(null=True, blank=True)
    revoked_by = models.TextField(blank=True)
    # From when, and until when, the signed index named it.
    signed = models.DateTimeField(null=True, blank=True)
    dropped = models.DateTimeField(null=True, blank=True)

    objects = ExemptionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.rule} for {self.scope}"

    @classmethod
    def from_details(cls, details: dict[str, Any]) -> "Exemption":
        """The unsaved exemption that a change proposes."""
        return cls(
            rule=details["rule"],
            matcher=details.get("matcher"),
            kind=details.get("kind", ""),
            reason=details["reason"],
            expires=datetime.fromisoformat(details["expires"]),
            device_id=details["device"],
            group=details["group"],
            repo=details["repo"],
        )

    @property
    def scope(self) -> str:
        if self.device:
            return f"device {self.device}"
        return f"group {self.group}" if self.group else f"repository {self.repo}"

    @property
    def matcher_text(self) -> str:
        """The matcher as one line of YAML. Empty for a whole exemption."""
        return exemption_matchers.as_line(self.kind, self.matcher) if self.matcher else ""

    @cached_property
    def requires(self) -> list[str]:
        """The features without which a client ignores it."""
        return narrowed.required(self.kind, self.matcher) if self.matcher else []

    @property
    def state(self) -> str:
        """What has been decided. `delivery.of_exemptions` says what devices have."""
        if self.revoked:
            return "revoked"
        return "active" if self.expires > timezone.now() else "expired"

    @property
    def in_force(self) -> bool:
        """Whether the signed index lifts the rule."""
        return bool(self.signed and not self.dropped and self.expires > timezone.now())

    @property
    def awaits_signature(self) -> bool:
        """Whether its grant or its revocation has yet to be signed."""
        return (self.state == "active") != self.in_force


class Request(models.Model):
    """A blocked developer's request for an exemption."""

    class State(models.TextChoices):
        WAITING = "waiting"
        GRANTED = "granted"
        REFUSED = "refused"

    device = models.ForeignKey(Device, models.CASCADE, "requests", db_index=False)
    reference = models.CharField(max_length=64)
    rule = models.CharField(max_length=300)
    other_rules = models.JSONField(default=list, blank=True)  # that block the same action
    reason = models.TextField()
    user = models.CharField(max_length=64, blank=True)  # a pseudonym
    command = models.TextField(blank=True)
    type = models.CharField(max_length=300, blank=True)  # of that action, if the client said
    created = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    decided = models.DateTimeField(null=True, blank=True)
    decided_by = models.TextField(blank=True)
    note = models.TextField(blank=True)  # shown to the developer
    # A grant makes one exemption for each rule or matcher. `exemption` is the first of them.
    exemption = models.ForeignKey(Exemption, models.PROTECT, "requests", null=True, blank=True)
    exemptions = models.ManyToManyField(Exemption, related_name="+", blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["device", "reference"], name="one_request")]

    def __str__(self) -> str:
        return f"{', '.join(self.rules)} on {self.device}"

    def get_absolute_url(self) -> str:
        return reverse("exemption-request", args=[self.pk])

    @property
    def label(self) -> str:
        """Its state, unless the signed index has yet to name the grant, or has dropped it."""
        if self.revoked_rules:
            return "revoked"
        granted = self.exemptions.all() if self.state == self.State.GRANTED else []
        waits = any(one.awaits_signature and not one.revoked for one in granted)
        return "awaits signature" if waits else self.state

    @property
    def rules(self) -> list[str]:
        return [self.rule, *self.other_rules]

    @cached_property
    def attachment(self) -> Attachment:
        return Attachment(self.command, self.type, self.device.system)

    @property
    def revoked_rules(self) -> list[str]:
        """The rules that were lifted for it, and apply again."""
        gone = (one.rule for one in self.exemptions.all() if one.revoked and not one.in_force)
        return list(dict.fromkeys(gone))
