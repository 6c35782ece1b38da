"""Addresses of the rows behind a number."""

from django.urls import reverse


def to(route: str, **query: object) -> str:
    given = {name: str(value) for name, value in query.items() if value not in ("", None)}
    return reverse(route, query=given)
