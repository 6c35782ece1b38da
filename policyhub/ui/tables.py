"""Sorting and paging of a page's list, by `?sort=` and `?page=`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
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


def page_of(
    request: HttpRequest,
    rows: "QuerySet[Any] | Sequence[Any]",
    *,
    size: int = 50,
    count: int | None = None,
) -> "Page[Any]":
    """Give `count` where a roll-up knows it, and counting the rows would be slow."""
    paginator = Paginator(rows, size)
    if count is not None:
        vars(paginator)["count"] = count
    return paginator.get_page(request.GET.get("page"))
