"""The Celery app. With no Redis, `delay` runs a task at once, in the calling process."""

import os
from datetime import UTC, datetime

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "policyhub.settings")
app = Celery("policyhub")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


def repeat(name: str, seconds: float) -> None:
    """Have beat send this task when it starts, and then this often."""
    app.conf.beat_schedule[name] = {
        "task": name,
        "schedule": seconds,
        "last_run_at": datetime.fromtimestamp(0, UTC),
        # A worker that comes back runs each job once, and not once for each turn that it missed.
        "options": {"expires": max(seconds, 60)},
    }


@signals.setup_logging.connect
def _keep_djangos_logging(**_: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
