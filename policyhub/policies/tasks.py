from django.conf import settings

from policyhub.jobs import periodic
from policyhub.policies.rollouts import halting


@periodic(min(settings.CHECK_IN_SECONDS, 30), name="policyhub.rollouts.tasks.watch_rollouts")
def watch_rollouts() -> None:
    halting.watch()
