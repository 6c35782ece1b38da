from datetime import datetime

from django.db import models
from django.urls import reverse
from django.utils import timezone


class Destination(models.Model):
    """A receiver of records. A cursor moves only once the receiver has taken a batch."""

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=20)
    url = models.CharField(max_length=2000)
    secret = models.CharField(max_length=2000, blank=True)
    enabled = models.BooleanField(default=True)
    cursors = models.JSONField(default=dict)  # for each stream that it takes

    sent = models.BigIntegerField(default=0)
    rejected = models.BigIntegerField(default=0)  # of those sent: the receiver did not keep them
    last_rejected = models.DateTimeField(null=True, blank=True)
    rejection = models.TextField(blank=True, default="")  # what happened then
    # When the receiver at this address last kept a record, be it a test.
    last_sent = models.DateTimeField(null=True, blank=True)
    failures = models.PositiveIntegerField(default=0)  # in a row
    failing_since = models.DateTimeField(null=True, blank=True)
    retry_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("destination", args=[self.pk])

    @property
    def streams(self) -> list[str]:
        return sorted(self.cursors)

    @property
    def state(self) -> str:
        if not self.enabled:
            return "paused"
        return "failing" if self.failures else "delivering" if self.last_sent else "untried"

    @property
    def next_try(self) -> datetime | None:
        """When the wait after a failure ends, while it lasts."""
        is_waiting = self.enabled and self.retry_at and self.retry_at > timezone.now()
        return self.retry_at if is_waiting else None


class AlertSettings(models.Model):
    """When to alert, and whom to mail. There is one row."""

    coverage_below = models.PositiveSmallIntegerField(default=90)  # percent; 0 is never
    recipients = models.JSONField(default=list, blank=True)  # beside the admins
    changed_tools = models.BooleanField(default=True, db_default=True)

    class Meta:
        verbose_name_plural = "alert settings"

    def __str__(self) -> str:
        return "alert settings"


class Alert(models.Model):
    """A condition, from when it began to hold until it stopped."""

    kind = models.CharField(max_length=20)
    subject = models.CharField(max_length=100)
    title = models.TextField()
    detail = models.TextField()
    path = models.CharField(max_length=300)
    opened = models.DateTimeField(default=timezone.now)
    resolved = models.DateTimeField(null=True, blank=True, db_index=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    @property
    def state(self) -> str:
        return "resolved" if self.resolved else "firing"


class Bulletin(models.Model):
    """The news that an alert fired or resolved. One job writes them, so ids serve as a cursor."""

    alert = models.ForeignKey(Alert, models.CASCADE, "bulletins")
    state = models.CharField(max_length=10)
    time = models.DateTimeField(default=timezone.now)
    mailed = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{'Resolved: ' if self.state == 'resolved' else ''}{self.alert}"
