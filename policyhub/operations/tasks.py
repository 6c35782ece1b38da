from django.utils import timezone

from policyhub.jobs import periodic
from policyhub.operations.models import Pulse


@periodic(60)
def pulse() -> None:
    Pulse.objects.update_or_create(pk=1, defaults={"time": timezone.now()})
