from django.db import models
from django.utils import timezone

from agentclient.policy.messages import MAX_TOOL_TEXT
from policyhub.fleet.models import Device

# The events that name an MCP server or tool. A query must have this condition to use their index.
NAMES_MCP = models.Q(mcp_server__gt="") | models.Q(mcp_tool__gt="")


class Chain(models.Model):
    """How far the server has followed one epoch of a device's ledger."""

    device = models.ForeignKey(Device, models.CASCADE, "chains", db_index=False)
    epoch = models.CharField(max_length=100)
    seq = models.BigIntegerField(default=0)
    hash = models.CharField(max_length=64, blank=True)
    # [first, last] runs below `seq` that never arrived, and still may.
    skipped = models.JSONField(default=list, blank=True)
    broken = models.DateTimeField(null=True, blank=True)
    updated = models.DateTimeField(default=timezone.now)
    # The last upload in which the client or the server was too old to count uses of exemptions.
    uses_unknown_until = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "epoch"], name="one_chain")]

    def __str__(self) -> str:
        return self.epoch


class Kind(models.TextChoices):
    """What an event is. The comments say what `rule`, `detail` and `count` then hold."""

    FINDING = "finding"  # the rule; the redacted command or path, at the `commands` level
    EXEMPTED = "exempted"  # the rule or hook that an exemption lifted; how often, up to `time`
    HOOK_FAILURE = "hook-failure"  # the hook; its outcome
    GATE_ERROR = "gate-error"  # how many
    TAMPER = "tamper"  # the layer; the change
    SIGNAL = "signal"  # the signal; its outcome
    GAP = "gap"  # the cause; how many were lost
    SET_ASIDE = "set-aside"  # why it could not be read
    CHAIN_BREAK = "chain-break"  # what conflicted


class Event(models.Model):
    """Something that happened on a device. Read new ones in order with `stream.after`."""

    # Neither key is checked by the database, which would cost two look-ups for every row.
    device = models.ForeignKey(
        Device, models.CASCADE, "events", db_index=False, db_constraint=False
    )
    chain = models.ForeignKey(
        Chain, models.DO_NOTHING, "+", null=True, db_index=False, db_constraint=False
    )
    seq = models.BigIntegerField(null=True)  # null for what the server itself noticed
    hash = models.CharField(max_length=64, blank=True)
    kind = models.CharField(max_length=12, choices=Kind)
    time = models.DateTimeField()
    received = models.DateTimeField(default=timezone.now)
    agent = models.CharField(max_length=30, blank=True)
    rule = models.CharField(max_length=300, blank=True)
    release = models.CharField(max_length=64, blank=True)  # its digest
    verdict = models.CharField(max_length=10, blank=True)
    enforced = models.BooleanField(default=False)
    severity = models.CharField(max_length=20, blank=True)
    user = models.CharField(max_length=64, blank=True)  # a pseudonym
    reference = models.CharField(max_length=64, blank=True)
    detail = models.TextField(blank=True)
    count = models.BigIntegerField(default=1)
    # The device's groups when the event arrived, each between line breaks.
    group_lines = models.TextField(blank=True)
    # A finding's other rules, each as a `messages.Match`. Null where they were not reported.
    other_matches = models.JSONField(null=True, blank=True)
    omitted_matches = models.IntegerField(default=0)
    # If it replaces a finding of the same action, the id that the first of them had.
    first_id = models.BigIntegerField(null=True, blank=True)
    exemption = models.BigIntegerField(null=True, blank=True)  # the id of the one that was used
    # Whether the developer let the finding's asks pass with `policyhub-agent allow`.
    allowed_once = models.BooleanField(default=False, db_default=False)
    # Those of a finding's MCP call, under the setting `collect_tools`.
    mcp_server = models.CharField(max_length=MAX_TOOL_TEXT, blank=True, default="", db_default="")
    mcp_tool = models.CharField(max_length=MAX_TOOL_TEXT, blank=True, default="", db_default="")

    class Meta:
        indexes = [
            models.Index(fields=["kind", "time", "id"]),
            models.Index(fields=["device", "time"]),
            models.Index(fields=["rule", "time"]),
            models.Index(fields=["chain", "seq"]),
            models.Index(
                fields=["exemption", "device", "time"],
                condition=models.Q(exemption__isnull=False),
                name="telemetry_uses",
            ),
            models.Index(fields=["mcp_server", "time"], condition=NAMES_MCP, name="telemetry_mcp"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.rule}"

    @staticmethod
    def lines_of(groups: list[str]) -> str:
        return "\n".join(["", *groups, ""])

    @property
    def groups(self) -> list[str]:
        return self.group_lines.split("\n")[1:-1]


class OtherMatch(models.Model):
    """One of a finding's `other_matches`, again as a row, so that an index can find it."""

    event = models.ForeignKey(Event, models.CASCADE, "+", db_constraint=False)
    rule = models.CharField(max_length=300)
    release = models.CharField(max_length=64)
    verdict = models.CharField(max_length=10)
    enforced = models.BooleanField()
    severity = models.CharField(max_length=20)

    class Meta:
        indexes = [models.Index(fields=["rule"])]

    def __str__(self) -> str:
        return self.rule


class Measure(models.TextChoices):
    """What a tally counts. The comments say what `key` and `outcome` then hold."""

    RULE = "rule"  # the rule; the verdict, after "would-" if it was not enforced
    OTHER_MATCH = "other-match"  # as above, for a rule that its finding is not named for
    GROUP = "group"  # the group; as above
    PARTIAL = "partial"  # findings that may not list every rule that matched
    EXEMPTED = "exempted"  # the rule or hook
    ACTIONS = "actions"
    ERRORS = "errors"
    LATENCY = "latency"  # the bucket's upper bound in milliseconds
    HOOK_FAILURE = "hook-failure"  # the hook; its outcome
    SIGNAL = "signal"  # the signal; its outcome
    MCP_CALLS = "mcp-calls"  # the server's name; which server of that name, if that is known


class Tally(models.Model):
    """A day's total for the whole fleet. It names no device and no user."""

    measure = models.CharField(max_length=12, choices=Measure)
    day = models.DateField()
    key = models.CharField(max_length=300, blank=True)
    agent = models.CharField(max_length=30, blank=True)
    outcome = models.CharField(max_length=100, blank=True)
    # Totals that every upload adds to are spread over several rows, so uploads do not queue.
    shard = models.SmallIntegerField(default=0)
    count = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["measure", "day", "key", "agent", "outcome", "shard"], name="one_tally"
            )
        ]

    def __str__(self) -> str:
        return f"{self.measure} {self.key} on {self.day}"
