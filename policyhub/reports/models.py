from django.db import models


class Census(models.Model):
    """The fleet's coverage at the last count of one day. `coverage.Summary` describes `data`."""

    day = models.DateField(unique=True)
    taken = models.DateTimeField()
    states = models.JSONField()  # devices by state, apart from `data` so that trends read little
    data = models.JSONField()

    class Meta:
        ordering = ["day"]
        verbose_name_plural = "censuses"

    def __str__(self) -> str:
        return f"census of {self.day}"
