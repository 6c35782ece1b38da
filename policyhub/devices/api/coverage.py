from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request

from policyhub.accounts.permissions import VIEW, needs
from policyhub.devices import downloads
from policyhub.devices.api.devices import DeviceRow
from policyhub.devices.filters import DeviceFilter
from policyhub.ui.rest import AnyAccepted


class CoverageExport(DeviceFilter):
    format = serializers.ChoiceField(["json", "csv"], default="json")


_Coverage = inline_serializer(
    "Coverage",
    {
        "summary": serializers.DictField(child=serializers.IntegerField()),
        "devices": DeviceRow(many=True),
    },
)


class CoverageReport(viewsets.ViewSet):
    permission_classes = [needs(VIEW)]
    content_negotiation_class = AnyAccepted

    @extend_schema(
        parameters=[CoverageExport],
        responses={(200, "application/json"): _Coverage, (200, "text/csv"): OpenApiTypes.STR},
    )
    @action(detail=False, url_path="coverage")
    def export_coverage(self, request: Request) -> StreamingHttpResponse:
        """Every matching device with its state, streamed."""
        params = CoverageExport.read(request.query_params)
        return (downloads.devices_csv if params.pop("format") == "csv" else downloads.devices_json)(
            params
        )
