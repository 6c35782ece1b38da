from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request

from policyhub.accounts.permissions import VIEW, needs
from policyhub.devices import downloads
from policyhub.devices.api.devices import DeviceRowSerializer
from policyhub.devices.filters import DeviceExportFilter
from policyhub.ui.rest import AnyAccepted

_Coverage = inline_serializer(
    "Coverage",
    {
        "summary": serializers.DictField(child=serializers.IntegerField()),
        "devices": DeviceRowSerializer(many=True),
    },
)


class CoverageReport(viewsets.ViewSet):
    permission_classes = [needs(VIEW)]
    content_negotiation_class = AnyAccepted

    @extend_schema(
        parameters=[DeviceExportFilter.openapi()],
        responses={(200, "application/json"): _Coverage, (200, "text/csv"): OpenApiTypes.STR},
    )
    @action(detail=False, url_path="coverage")
    def export_coverage(self, request: Request) -> StreamingHttpResponse:
        """Every matching device with its state, streamed."""
        chosen = DeviceExportFilter.read(request.query_params)
        is_csv = chosen.params["format"] == "csv"
        return downloads.devices_csv(chosen) if is_csv else downloads.devices_json(chosen)
