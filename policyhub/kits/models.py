from django.db import models
from django.utils import timezone


class Installer(models.Model):
    """The newest upload of one format. It is in the database so that every web process has it."""

    format = models.CharField(max_length=10, primary_key=True)
    filename = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    content = models.BinaryField()
    uploaded = models.DateTimeField(default=timezone.now)
    uploaded_by = models.TextField()

    class Meta:
        ordering = ["format"]

    def __str__(self) -> str:
        return self.filename
