from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from policyhub.accounts.permissions import VIEW, needs
from policyhub.reports import event_counts, events
from policyhub.reports.filters import EventFilter
from policyhub.telemetry.models import Event
from policyhub.ui.serializers import serializer_for

EventSerializer = serializer_for(events.EventRow)


class Events(viewsets.GenericViewSet[Event]):
    permission_classes = [needs(VIEW)]
    serializer_class = EventSerializer
    filter_backends = ()

    @extend_schema(parameters=[EventFilter.openapi()])
    def list(self, request: Request) -> Response:
        """Findings, or events of another kind, newest first."""
        rows: Any = event_counts.long_list(EventFilter.read(request.query_params))
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(
            EventSerializer(map(events.row, page or []), many=True).data
        )
