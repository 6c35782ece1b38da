"""Sorting a page's list by `?sort=`."""

from collections.abc import Mapping
from typing import TypeVar

from django.db.models import F, Model, QuerySet
from django.http import HttpRequest

Row = TypeVar("Row", bound=Model)


def sorted_by(
    request: HttpRequest, rows: QuerySet[Row], columns: Mapping[str, str], default: str
) -> QuerySet[Row]:
    """`columns` maps the names that `{% sort_header %}` uses to fields. A "-" reverses."""
    chosen = request.GET.get("sort", "")
    if chosen.removeprefix("-") not in columns:
        chosen = default
    vars(request)["sort"] = chosen
    field = F(columns[chosen.removeprefix("-")])
    # SQLite and PostgreSQL disagree on where nulls go. "Never" sorts as the oldest.
    if chosen.startswith("-"):
        return rows.order_by(field.desc(nulls_last=True), "-pk")
    return rows.order_by(field.asc(nulls_first=True), "pk")
