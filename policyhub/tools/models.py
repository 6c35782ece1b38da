from django.db import models
from django.urls import reverse
from django.utils import timezone

from agentclient.policy.messages import MAX_TOOL_TEXT
from policyhub.fleet.models import Device

KINDS = {"mcp": "MCP server", "skill": "Skill", "plugin": "Plugin", "agent": "Agent"}


class Described(models.Model):
    """What a device says of a tool, as in `messages.Tool`."""

    kind = models.CharField(max_length=10, choices=KINDS)
    name = models.CharField(max_length=MAX_TOOL_TEXT)
    agent = models.CharField(max_length=30)
    identity = models.CharField(max_length=MAX_TOOL_TEXT, blank=True)
    version = models.CharField(max_length=MAX_TOOL_TEXT, blank=True)
    digest = models.CharField(max_length=100, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.name}"


class Tool(Described):
    """A tool as one or more devices describe it. A change on a device makes another row."""

    key = models.CharField(max_length=64, unique=True)  # a hash of the description
    approval_key = models.CharField(max_length=64, db_index=True)  # the same, without the version
    # The number of its `DeviceTool` rows, which are too many to count for a page.
    devices = models.IntegerField()
    first_seen = models.DateTimeField()
    last_added = models.DateTimeField()  # when it last appeared on one more device

    class Meta:
        indexes = [models.Index(fields=["name", "kind", "agent"])]

    def get_absolute_url(self) -> str:
        return reverse("tool", args=[self.pk])


class DeviceList(models.Model):
    """The last list of tools that a device sent.

    It outlives a deleted device, until `lists.drop` has taken its tools out of the counts.
    """

    device = models.OneToOneField(
        Device, models.DO_NOTHING, primary_key=True, related_name="tool_list", db_constraint=False
    )
    digest = models.CharField(max_length=64)
    omitted = models.IntegerField(default=0)
    received = models.DateTimeField(default=timezone.now)
    outdated = models.BooleanField(default=False)  # the last report names another list, or none

    def __str__(self) -> str:
        return f"tools of device {self.pk}"


class DeviceTool(models.Model):
    """One entry of a device's list."""

    # Neither key is checked by the database, which would cost two look-ups for every row.
    device = models.ForeignKey(Device, models.DO_NOTHING, "+", db_index=False, db_constraint=False)
    tool = models.ForeignKey(Tool, models.DO_NOTHING, "+", db_index=False, db_constraint=False)
    since = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "tool"], name="one_device_tool")]
        indexes = [models.Index(fields=["tool", "device"])]

    def __str__(self) -> str:
        return f"{self.tool} on device {self.device_id}"


class Approval(Described):
    """A person's acceptance of a tool as they saw it. It holds for any version."""

    key = models.CharField(max_length=64, unique=True)  # the `approval_key` of its tools
    note = models.CharField(max_length=300, blank=True)
    approved_by = models.CharField(max_length=200)
    time = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["name", "kind", "agent"])]
