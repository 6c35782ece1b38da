from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse


def public_url(request: HttpRequest | None = None) -> str:
    """The address by which laptops and people reach this server, with no slash at the end."""
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    if request is not None:
        return request.build_absolute_uri("/").rstrip("/")
    return str(settings.LOCAL_URL)


def list_url(route: str, **query: object) -> str:
    """The address of a list with these filters. Blank ones are left out."""
    given = {name: str(value) for name, value in query.items() if value not in ("", None)}
    return reverse(route, query=given)
