from django.db import models


class Pulse(models.Model):
    """The one row that says when a periodic job last ran."""

    time = models.DateTimeField()

    def __str__(self) -> str:
        return f"jobs ran at {self.time}"


class Backup(models.Model):
    time = models.DateTimeField()
    root_version = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"backup of {self.time:%Y-%m-%d %H:%M}"
