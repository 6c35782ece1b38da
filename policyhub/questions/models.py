import json
from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from agentclient.policy import questions
from agentclient.policy import release as signed
from policyhub.fleet.models import Device
from policyhub.policies.models import Change


class QuestionQuerySet(models.QuerySet["Question"]):
    def open(self) -> "QuestionQuerySet":
        """Those that take answers."""
        return self.filter(closed=None, expires__gt=timezone.now())


class Question(models.Model):
    """A set's rules, put to the history of devices, with the sums of their answers."""

    class Kind(models.TextChoices):
        BACKTEST = "backtest", "Back-test"
        HUNT = "hunt"

    kind = models.CharField(max_length=10, choices=Kind)
    title = models.TextField()
    # The set that it is a back-test of, even if its selectors made it a hunt.
    tested = models.CharField(max_length=100, blank=True, db_index=True)
    source = models.TextField()
    days = models.PositiveSmallIntegerField()
    reason = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    created_by = models.TextField()
    change = models.OneToOneField(Change, models.PROTECT, null=True, blank=True)  # of a hunt

    # The very bytes that are signed. A hunt gets its period, and these two, once it is approved.
    text = models.TextField()
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    expires = models.DateTimeField(null=True, blank=True)
    closed = models.DateTimeField(null=True, blank=True)
    closing_note = models.TextField(blank=True)

    asked = models.PositiveIntegerField(default=0)
    answered = models.PositiveIntegerField(default=0)
    partly_read = models.PositiveIntegerField(default=0)  # devices that left a user's history out
    actions = models.BigIntegerField(default=0)
    sums = models.JSONField(default=dict, blank=True)  # by rule: actions, devices, new, unknown
    reach = models.JSONField(default=dict, blank=True)  # devices, by the days in their history
    # Why the rest did not answer, in numbers. It is kept when a back-test's recipients go.
    unanswered = models.JSONField(null=True, blank=True)

    objects = QuestionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}: {self.title}"

    def get_absolute_url(self) -> str:
        return reverse(self.kind, args=[self.pk])

    @cached_property
    def document(self) -> signed.Question:
        document: signed.Question = json.loads(self.text)
        return document

    @property
    def features(self) -> list[str]:
        """What a client needs to answer it."""
        return [questions.FEATURE, *self.document["requires"]]

    @property
    def is_hunt(self) -> bool:
        return self.kind == self.Kind.HUNT

    @property
    def is_open(self) -> bool:
        return not self.closed and self.expires is not None and self.expires > timezone.now()


class Recipient(models.Model):
    """A device that is asked. Of a back-test it holds no count, and goes when that closes."""

    class State(models.TextChoices):
        WAITING = "waiting"
        # Its client was not known to have what the question needs. Only these are looked at again.
        UNSURE = "unsure"
        RULE_LIMIT = "rule-limit"
        UNREADABLE = "unreadable"
        ANSWERED = "answered"

    question = models.ForeignKey(Question, models.CASCADE, "recipients", db_index=False)
    device = models.ForeignKey(Device, models.CASCADE, "+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    # From its answer to a hunt:
    actions = models.PositiveIntegerField(default=0)
    days = models.PositiveSmallIntegerField(default=0)
    unread_users = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "device"], name="one_recipient")]

    def __str__(self) -> str:
        return f"{self.device}: {self.state}"


class Match(models.Model):
    """One device's counts for one rule of a hunt. `actions` is zero if it has only unknown ones."""

    question = models.ForeignKey(Question, models.CASCADE, "matches")
    device = models.ForeignKey(Device, models.CASCADE, "+")
    rule = models.CharField(max_length=300)
    actions = models.PositiveIntegerField()
    new = models.PositiveIntegerField()
    unknown = models.PositiveIntegerField()
    first = models.DateTimeField(null=True, blank=True)
    last = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.rule} on {self.device}"
