from django.conf import settings

from policyhub.jobs import periodic
from policyhub.tools import erasing, lists


@periodic(min(settings.CHECK_IN_SECONDS, 60))
def drop_lists() -> None:
    erasing.erase_if_off()
    lists.drop_uncounted()
