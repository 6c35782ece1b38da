"""Paging of every list, in the console and in the API, by Django's `Paginator`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from policyhub.errors import Refused

MAX_OFFSET = 100_000


@dataclass(frozen=True)
class LongList:
    """Rows that are too many to count one by one, and a function that knows their number.

    That number may come from totals that outlive the rows, so it is only shown. The rows themselves
    decide whether there is a next page, and a page past the end is empty.
    """

    rows: QuerySet[Any]
    count: Callable[[], int]


def page_of(
    request: HttpRequest, rows: "QuerySet[Any] | Sequence[Any] | LongList", *, size: int = 50
) -> "Page[Any]":
    """Return the page of a list that `?page=` asks for. `{% pager %}` shows its links."""
    return _paginator(rows, size).get_page(request.GET.get("page"))


def _paginator(rows: Any, size: int) -> "Paginator[Any]":
    return _LongListPaginator(rows, size) if isinstance(rows, LongList) else Paginator(rows, size)


class ApiPagination(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
    django_paginator_class = staticmethod(_paginator)  # type: ignore[assignment]

    def get_page_number(self, request: Request, paginator: "Paginator[Any]") -> Any:
        if isinstance(paginator, _LongListPaginator):  # it cannot tell which page is the last
            return request.query_params.get("page")
        return super().get_page_number(request, paginator)

    def get_previous_link(self) -> str | None:
        link = super().get_previous_link()
        if link and isinstance(self.page, _LongListPage):  # its links name the first page too
            return replace_query_param(link, "page", self.page.number - 1)
        return link


class _LongListPage(Page):  # type: ignore[type-arg]
    def end_index(self) -> int:
        return self.start_index() + len(self) - 1


class _LongListPaginator(Paginator):  # type: ignore[type-arg]
    def __init__(self, listed: LongList, size: int) -> None:
        super().__init__(listed.rows, size)
        self._count = listed.count

    @cached_property
    def count(self) -> int:
        return self._count()

    def page(self, number: Any) -> "Page[Any]":
        is_number = number and number.isdecimal() and len(number) < 20
        number = max(int(number), 1) if is_number else 1
        start = (number - 1) * self.per_page
        if start > MAX_OFFSET:
            raise Refused(
                f"Pages end at row {MAX_OFFSET:,}. Narrow the filter, or export the list."
            )
        rows = list(self.object_list[start : start + self.per_page + 1])
        self.num_pages = number + (len(rows) > self.per_page)
        return _LongListPage(rows[: self.per_page], number, self)

    get_page = page
