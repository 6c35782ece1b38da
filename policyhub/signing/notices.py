from collections.abc import Iterator

from django.http import HttpRequest
from django.urls import reverse

from policyhub.signing import expiry
from policyhub.signing.models import Pending
from policyhub.ui.navigation import Notice


def of_keys(request: HttpRequest) -> Iterator[Notice]:
    texts = [str(warning) for warning in expiry.warnings()]
    if request.path != reverse("keys") and Pending.objects.exists():
        texts.append("A change waits for its key holders. Devices get it once they have signed.")
    return (Notice(text, reverse("keys"), "Keys") for text in texts)
