"""Sorting a page's list by `?sort=`."""

from collections.abc import Mapping
from typing import TypeVar

from django.db.models import F, Model, QuerySet
from django.http import HttpRequest

M = TypeVar("M", bound=Model)


def sorted_by(
    request: HttpRequest, rows: QuerySet[M], columns: Mapping[str, str], default: str
) -> QuerySet[M]:
    """Order rows by `?sort=`, in which a leading "-" reverses.

    `columns` maps the names that `{% sort_header %}` uses to fields.
    """
    chosen = request.GET.get("sort", "")
    if chosen.removeprefix("-") not in columns:
        chosen = default
    vars(request)["sort"] = chosen
    field = F(columns[chosen.removeprefix("-")])
    # SQLite and PostgreSQL disagree on where nulls go. "Never" sorts as the oldest.
    if chosen.startswith("-"):
        return rows.order_by(field.desc(nulls_last=True), "-pk")
    return rows.order_by(field.asc(nulls_first=True), "pk")
