from django.conf import settings

from policyhub.devices import adoption, ephemeral, reassessment
from policyhub.jobs import periodic


@periodic(min(settings.CHECK_IN_SECONDS, 15), name="policyhub.reports.tasks.review_devices")
def reassess_devices() -> None:
    reassessment.reassess_due()


@periodic(min(settings.CHECK_IN_SECONDS, 5))
def record_adoptions() -> None:
    adoption.record_waiting()


@periodic(min(10 * settings.CHECK_IN_SECONDS, 600))
def retire_ephemeral() -> None:
    ephemeral.retire_silent()
    ephemeral.forget_old()
