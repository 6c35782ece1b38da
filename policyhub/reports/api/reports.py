from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentclient.agents import capabilities
from policyhub.accounts.permissions import VIEW, needs
from policyhub.reports import coverage, downloads, findings, supervision
from policyhub.reports.filters import DaysFilter, EventExportFilter, RuleFilter
from policyhub.ui.rest import AnyAccepted
from policyhub.ui.serializers import serializer_for

_Summary = serializer_for(coverage.Summary)
_Totals = serializer_for(findings.Totals)
_Effect = serializer_for(supervision.Effect)


class CoverageDaySerializer(serializers.Serializer[Any]):
    day = serializers.DateField()
    states = serializers.DictField(child=serializers.IntegerField(), allow_null=True)


def _days(request: Request) -> int:
    return int(DaysFilter.read(request.query_params).params["days"])


class Reports(viewsets.ViewSet):
    permission_classes = [needs(VIEW)]
    content_negotiation_class = AnyAccepted

    @extend_schema(responses=_Summary)
    @action(detail=False)
    def overview(self, request: Request) -> Response:
        """Devices by state, cause and flag, and by group, system, agent and client version."""
        return Response(_Summary(coverage.summary()).data)

    @extend_schema(parameters=[DaysFilter.openapi()], responses=CoverageDaySerializer(many=True))
    @action(detail=False)
    def trend(self, request: Request) -> Response:
        """Devices by state on each day. A day on which the server did not run is null."""
        days = coverage.trend(coverage.summary(), _days(request))
        return Response([{"day": day, "states": states} for day, states in days.items()])

    @extend_schema(
        parameters=[EventExportFilter.openapi()],
        responses={(200, kind): OpenApiTypes.STR for kind in ("application/x-ndjson", "text/csv")},
    )
    @action(detail=False, url_path="events")
    def export_events(self, request: Request) -> StreamingHttpResponse:
        """Every matching event, streamed, oldest first unless sorted. Fields as in `events/`."""
        chosen = EventExportFilter.read(request.query_params)
        return downloads.EVENT_FORMATS[chosen.params["format"]](chosen)

    @extend_schema(parameters=[DaysFilter.openapi()], responses=_Totals)
    @action(detail=False, url_path="findings")
    def totals(self, request: Request) -> Response:
        """Findings by day, rule, group and agent. A `would-` outcome was not enforced."""
        return Response(_Totals(findings.totals(_days(request))).data)

    @extend_schema(
        parameters=[RuleFilter.openapi()], responses=serializer_for(findings.RuleUse)(many=True)
    )
    @action(detail=False)
    def rules(self, request: Request) -> Response:
        """How often each rule fired, with the live rules that never did."""
        params = RuleFilter.read(request.query_params).params
        return _rows(findings.RuleUse, findings.rule_use(**params))

    @extend_schema(
        parameters=[DaysFilter.openapi()], responses=serializer_for(findings.HookFailure)(many=True)
    )
    @action(detail=False, url_path="hook-failures")
    def failures(self, request: Request) -> Response:
        """Script and run hooks that failed."""
        return _rows(findings.HookFailure, findings.failures(_days(request)))

    @extend_schema(
        parameters=[DaysFilter.openapi()], responses=serializer_for(findings.Latency)(many=True)
    )
    @action(detail=False)
    def latency(self, request: Request) -> Response:
        """How long the gate took for each agent, and how often it could not judge."""
        return _rows(findings.Latency, findings.latencies(_days(request)))

    @extend_schema(parameters=[DaysFilter.openapi()], responses=_Effect)
    @action(detail=False, url_path="supervision", url_name="nudges")
    def supervision_effect(self, request: Request) -> Response:
        """How often an agent changed course after supervision told it something."""
        return Response(_Effect(supervision.effect(_days(request))).data)

    @extend_schema(responses=serializer_for(capabilities.HookPoint)(many=True))
    @action(detail=False)
    def agents(self, request: Request) -> Response:
        """What each agent's hook points can do, with the evidence."""
        return _rows(capabilities.HookPoint, capabilities.table())


def _rows(kind: type, rows: list[Any]) -> Response:
    return Response(serializer_for(kind)(rows, many=True).data)
