from functools import cached_property
from typing import ClassVar, cast

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone

from agentclient.policy.messages import Report
from agentclient.policy.release import OS
from policyhub.fleet.states import CAUSES, STATES, Cause

OS_NAMES = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}


class Group(models.Model):
    name = models.CharField(max_length=100, unique=True)
    description = models.CharField(max_length=300, blank=True)
    created = models.DateTimeField(default=timezone.now)
    # The id of the device whose configuration first named it, if no person made it.
    named_by = models.BigIntegerField(null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class EnrollmentToken(models.Model):
    """A token that lets machines enroll. Only the digest of its secret is stored."""

    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12)
    groups = models.JSONField(default=list, blank=True)
    quota = models.PositiveIntegerField(null=True, blank=True)
    used = models.PositiveIntegerField(default=0)
    ephemeral = models.BooleanField(default=False)  # and so are the devices that it enrolls
    created = models.DateTimeField(default=timezone.now)
    created_by = models.CharField(max_length=200)
    expires = models.DateTimeField()
    revoked = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        if self.expires <= timezone.now():
            return "expired"
        return "used-up" if self.quota is not None and self.used >= self.quota else "active"


class Standing(models.TextChoices):
    """Whether a record is in use, and counts in coverage. Operators and enrollments set it."""

    ACTIVE = "active"
    # Shut out, but still a machine of the company's, so it counts as not covered.
    REVOKED = "revoked"
    RETIRED = "retired"
    # A newer record has its serial. It is active again as soon as it checks in.
    SUPERSEDED = "superseded"


# With one of these a record is in use. Coverage counts it, unless it is ephemeral.
COUNTED = (Standing.ACTIVE, Standing.REVOKED)
SHUT_OUT = (Standing.REVOKED, Standing.RETIRED)


class DeviceQuerySet(models.QuerySet["Device"]):
    def counted(self) -> "DeviceQuerySet":
        """The devices that coverage counts."""
        return self.in_use().lasting()

    def in_use(self) -> "DeviceQuerySet":
        """The devices that are neither retired nor superseded, ephemeral ones included."""
        return self.filter(standing__in=COUNTED)

    def lasting(self) -> "DeviceQuerySet":
        """The devices that are not ephemeral."""
        return self.filter(ephemeral=False)

    def ephemeral(self) -> "DeviceQuerySet":
        return self.filter(ephemeral=True)

    def active(self) -> "DeviceQuerySet":
        """The devices that are given policy, ephemeral ones included."""
        return self.filter(standing=Standing.ACTIVE)


class Device(models.Model):
    """One enrollment of a machine. The protocol and exemptions name it by `str(pk)`."""

    name = models.CharField(max_length=255)
    os = models.CharField(max_length=10, choices=OS_NAMES)
    os_version = models.CharField(max_length=100, blank=True)
    serial = models.CharField(max_length=200, blank=True)
    hardware_uuid = models.CharField(max_length=100, blank=True)
    # As `identity` compares them: empty for placeholders.
    serial_key = models.CharField(max_length=200, blank=True, db_index=True)
    uuid_key = models.CharField(max_length=32, blank=True, db_index=True)
    # Its memberships' names and those in its configuration, sorted. `groups.membership` sets it.
    groups = models.JSONField(default=list, blank=True)

    enrolled = models.DateTimeField(default=timezone.now)
    token = models.ForeignKey(EnrollmentToken, models.PROTECT, "devices", null=True, blank=True)
    pseudonym_key = models.CharField(max_length=64)
    standing = models.CharField(max_length=12, choices=Standing, default=Standing.ACTIVE)
    superseded_by = models.ForeignKey("self", models.SET_NULL, "+", null=True, blank=True)
    cloned_from = models.ForeignKey("self", models.SET_NULL, "clones", null=True, blank=True)
    duplicate = models.BooleanField(default=False)
    simulated = models.BooleanField(default=False)
    # A container, CI runner or cloud workspace. Its token decides that, and it never changes.
    ephemeral = models.BooleanField(default=False)
    # It is ephemeral, and was retired for its silence alone. It wakes if it checks in.
    retired_itself = models.BooleanField(default=False)

    # The last report but for its index, which the heartbeat has, and the parts that queries need.
    report_json = models.TextField(blank=True)
    client_version = models.CharField(max_length=50, blank=True)
    features = models.JSONField(default=list, blank=True)
    scope = models.CharField(max_length=10, default="system")
    releases = models.JSONField(default=dict, blank=True)  # digests held, by set name
    agent_found = models.BooleanField(default=False)
    uncovered_wsl = models.BooleanField(default=False)
    hooks_cut = models.BooleanField(default=False)  # its list of other people's hooks
    paused_until = models.DateTimeField(null=True, blank=True)

    state = models.CharField(
        max_length=12, choices=[(state, state) for state in STATES], default="unprotected"
    )
    cause = models.CharField(max_length=20, default="no-report")
    state_since = models.DateTimeField(default=timezone.now)
    # Since when it has held other releases than it should.
    outdated_since = models.DateTimeField(null=True, blank=True)
    # When time alone may change its state.
    reassess_at = models.DateTimeField(null=True, blank=True, db_index=True, db_column="review_at")

    objects: ClassVar[DeviceQuerySet] = DeviceQuerySet.as_manager()  # type: ignore[assignment]

    class Meta:
        indexes = [
            models.Index(fields=["name", "id"]),
            models.Index(fields=["state", "name", "id"]),
            models.Index(fields=["id"], condition=models.Q(duplicate=True), name="fleet_twins"),
            models.Index(
                fields=["standing"], condition=models.Q(ephemeral=True), name="fleet_ephemeral"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("device", args=[self.pk])

    @cached_property
    def report(self) -> Report | None:
        return msgspec.json.decode(self.report_json, type=Report) if self.report_json else None

    @property
    def is_in_use(self) -> bool:
        return self.standing in COUNTED

    @property
    def is_shut_out(self) -> bool:
        """Whether its check-ins are refused."""
        return self.standing in SHUT_OUT and not self.retired_itself

    @property
    def system(self) -> OS:
        """`os`, with the protocol's type."""
        return cast(OS, self.os)

    @property
    def why(self) -> Cause:
        """The title of its state's cause, and the advice for it."""
        return CAUSES[self.cause]


class Heartbeat(models.Model):
    """A device's credential and last check-in: all that an unchanged check-in reads and writes.

    The row is narrow, and nothing that such a check-in changes is indexed, so PostgreSQL can update
    it in place. It also takes the two parts of a report that a publish changes on every device.
    """

    device = models.OneToOneField(Device, models.CASCADE, primary_key=True)
    credential = models.CharField(max_length=64, unique=True)  # its SHA-256
    counter = models.BigIntegerField(default=0)
    time = models.DateTimeField(default=timezone.now)
    index = models.CharField(max_length=64, blank=True)  # the digest held
    releases = models.TextField(blank=True)  # the report's, as JSON
    # When it reported those, for as long as its record still has others. See `devices.adoption`.
    adopted = models.DateTimeField(null=True, blank=True)
    # `answer` holds for as long as the rest of the report gives this fingerprint.
    fingerprint = models.CharField(max_length=32, blank=True)
    answer = models.TextField(blank=True)
    answer_expires = models.BigIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(
                fields=["adopted"], condition=models.Q(adopted__isnull=False), name="fleet_adopted"
            )
        ]

    def __str__(self) -> str:
        return f"heartbeat of device {self.pk}"


class Membership(models.Model):
    device = models.ForeignKey(Device, models.CASCADE, "memberships", db_index=False)
    group = models.ForeignKey(Group, models.PROTECT, "memberships")
    # From the client's own configuration, which the server cannot take away.
    configured = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["device", "group", "configured"], name="one_membership")
        ]

    def __str__(self) -> str:
        return f"{self.device} in {self.group}"


class AgentState(models.Model):
    """The state of one agent that counts on a device."""

    device = models.ForeignKey(Device, models.CASCADE, "agents", db_index=False)
    agent = models.CharField(max_length=30)
    state = models.CharField(max_length=12)
    cause = models.CharField(max_length=20)

    class Meta:
        ordering = ["agent"]
        constraints = [models.UniqueConstraint(fields=["device", "agent"], name="one_agent_state")]
        indexes = [models.Index(fields=["agent", "state"])]

    def __str__(self) -> str:
        return f"{self.agent}: {self.state}"


class Period(models.Model):
    """A stretch of time in which a device was heard, and said the same of its policy.

    What lies between two periods is unknown. An open one runs until the device's heartbeat, or
    until an adoption that is yet to be recorded.
    """

    device = models.ForeignKey(Device, models.CASCADE, "periods", db_index=False)
    start = models.DateTimeField()
    end = models.DateTimeField(null=True, blank=True)
    releases = models.JSONField(default=dict)  # digests, by set name
    state = models.CharField(max_length=12)
    cause = models.CharField(max_length=20)

    class Meta:
        indexes = [models.Index(fields=["device", "start"])]

    def __str__(self) -> str:
        return f"{self.state} from {self.start}"


class ForeignHook(models.Model):
    """Someone else's hook on a device."""

    device = models.ForeignKey(Device, models.CASCADE, "foreign_hooks")
    agent = models.CharField(max_length=30)
    layer = models.CharField(max_length=20)
    event = models.CharField(max_length=100)
    program = models.CharField(max_length=200)
    digest = models.CharField(max_length=100, db_index=True)
    voids_file = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.program


class HookApproval(models.Model):
    digest = models.CharField(max_length=100, unique=True)
    note = models.CharField(max_length=300, blank=True)
    approved_by = models.CharField(max_length=200)
    time = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.digest
