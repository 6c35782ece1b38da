from collections.abc import Iterator

from django.http import HttpRequest
from django.urls import reverse

from policyhub.policies.models import Rollout
from policyhub.ui.navigation import Notice


def halted(request: HttpRequest) -> Iterator[Notice]:
    rows = Rollout.objects.filter(state=Rollout.State.HALTED)
    for pk, name, number in rows.values_list("pk", "policy_set__name", "release__number"):
        if (url := reverse("rollout", args=[pk])) != request.path:
            yield Notice(f"The rollout of {name} #{number} is halted.", url, "See why", "bad")
