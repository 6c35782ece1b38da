from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from policyhub.accounts.permissions import VIEW, needs
from policyhub.reports import event_counts, events
from policyhub.reports.filters import EventFilter
from policyhub.telemetry.models import Event
from policyhub.ui import paging
from policyhub.ui.rest import Pages
from policyhub.ui.serializers import shape

EventRow = shape(events.Row, "Event")


class EventPages(Pages):
    """`count` comes from `event_counts`, which spares most lists a pass over all their rows."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self._url = request.build_absolute_uri()
        size = self.get_page_size(request) or self.page_size
        self._leaf = paging.leaf(queryset, request.query_params.get("page"), size)
        self._count = event_counts.count(EventFilter.read(request.query_params))
        return self._leaf.rows

    def get_paginated_response(self, data: Any) -> Response:
        at = self._leaf.number
        links = {
            name: replace_query_param(self._url, "page", page) if exists else None
            for name, page, exists in (
                ("next", at + 1, self._leaf.has_next),
                ("previous", at - 1, at > 1),
            )
        }
        return Response({"count": self._count, **links, "results": data})


class Events(viewsets.GenericViewSet[Event]):
    permission_classes = [needs(VIEW)]
    serializer_class = EventRow
    pagination_class = EventPages
    filter_backends = ()

    @extend_schema(parameters=[EventFilter])
    def list(self, request: Request) -> Response:
        """Findings, or events of another kind, newest first."""
        page = self.paginate_queryset(events.matching(EventFilter.read(request.query_params)))
        return self.get_paginated_response(EventRow(map(events.row, page or []), many=True).data)
