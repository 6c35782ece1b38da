from django.conf import settings

from policyhub.exports import alerts, forwarding
from policyhub.exports.models import Alert
from policyhub.jobs import periodic
from policyhub.telemetry import retention


@periodic(forwarding.FIRST_RETRY)
def forward() -> None:
    forwarding.forward_all()


@periodic(min(settings.CHECK_IN_SECONDS, 60))
def raise_alerts() -> None:
    alerts.open_and_resolve()
    alerts.mail_bulletins()


@periodic(3600)
def forget_old_alerts() -> None:
    retention.erase(Alert.objects.filter(resolved__lt=retention.cutoff(settings.RETENTION_DAYS)))
