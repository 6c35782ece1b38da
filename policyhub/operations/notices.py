"""What the console asks of whoever runs the server."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.http import HttpRequest

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import ADMINISTER
from policyhub.operations import health
from policyhub.operations.models import Backup
from policyhub.signing.models import KeyChange
from policyhub.ui.navigation import Notice, notice_source


@notice_source
def backup_needed(request: HttpRequest) -> Iterator[Notice]:
    if not Actor.of(request).can(ADMINISTER):
        return
    saved = Backup.objects.filter(root_version__gte=OuterRef("version"))
    if change := KeyChange.objects.filter(~Exists(saved), version__gt=1).first():
        yield Notice(
            f"Take a new backup with `policyhub backup`. The signing keys changed on "
            f"{change.time:%Y-%m-%d}, and devices would refuse a server restored from before then."
        )


@notice_source
def jobs_stopped(request: HttpRequest) -> Iterator[Notice]:
    if settings.REDIS_URL and not health.jobs_are_running():
        yield Notice(
            "Background jobs are not running, so rollouts, alerts and re-signing are on hold. "
            "Check that `policyhub run worker` and `policyhub run beat` are up.",
            tone="bad",
        )
