from django.conf import settings
from django.http import HttpRequest


def public_url(request: HttpRequest | None = None) -> str:
    """The address by which laptops and people reach this server, with no slash at the end."""
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    if request is not None:
        return request.build_absolute_uri("/").rstrip("/")
    return str(settings.LOCAL_URL)
