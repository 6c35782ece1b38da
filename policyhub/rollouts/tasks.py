from django.conf import settings

from policyhub.jobs import periodic
from policyhub.rollouts import halting


@periodic(min(settings.CHECK_IN_SECONDS, 30))
def watch_rollouts() -> None:
    halting.watch()
