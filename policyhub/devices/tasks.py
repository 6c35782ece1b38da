from django.conf import settings

from policyhub.devices import reassessment
from policyhub.jobs import periodic


@periodic(min(settings.CHECK_IN_SECONDS, 15), name="policyhub.reports.tasks.review_devices")
def reassess_devices() -> None:
    reassessment.reassess_due()
