from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import AUTHOR, VIEW, needs
from policyhub.tools import approvals, block_rules, blocking, downloads, listing, lists, visibility
from policyhub.tools.filters import ToolExportFilter, ToolFilter
from policyhub.tools.models import Approval, Tool
from policyhub.ui.bodies import validated
from policyhub.ui.rest import AnyAccepted
from policyhub.ui.serializers import serializer_for

ToolSerializer = serializer_for(listing.ToolRow)
_VisibilitySerializer = serializer_for(visibility.Visibility)
_DraftedSerializer = serializer_for(blocking.Drafted)
_Report = inline_serializer("ToolReport", {"tools": serializer_for(downloads.ReportRow)(many=True)})


class BlockSerializer(serializers.Serializer[Any]):
    set = serializers.CharField(max_length=64, help_text="The name of the set to draft them in.")
    new = serializers.BooleanField(default=False, help_text="Make that set first.")
    by = serializers.ListField(
        child=serializers.ChoiceField(block_rules.WAYS),
        default=list,
        help_text="A rule for each. By default those that the page ticks.",
    )


class Tools(viewsets.GenericViewSet[Tool]):
    permission_classes = [needs(VIEW, write=AUTHOR)]
    serializer_class = ToolSerializer
    queryset = Tool.objects.none()
    filter_backends = ()
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(parameters=[ToolFilter.openapi()])
    def list(self, request: Request) -> Response:
        """The tools that devices have. `devices/?tool=ID` says where."""
        page = self.paginate_queryset(ToolFilter.read(request.query_params).qs)
        return self.get_paginated_response(ToolSerializer(listing.rows(page or []), many=True).data)

    def retrieve(self, request: Request, pk: str) -> Response:
        """One tool, even if no device has it any more."""
        [row] = listing.rows([get_object_or_404(listing.counted(), pk=pk)])
        return Response(ToolSerializer(row).data)

    @extend_schema(responses=_VisibilitySerializer)
    @action(detail=False, url_path="visibility")
    def seen(self, request: Request) -> Response:
        """How many devices' tools are known. `devices/?tools=` lists each sort."""
        return Response(_VisibilitySerializer(visibility.of_fleet()).data)

    @extend_schema(request=BlockSerializer, responses=_DraftedSerializer)
    @action(detail=True, methods=["post"])
    def block(self, request: Request, pk: str) -> Response:
        """Draft the rules that deny the calls to an MCP server. Nothing is published."""
        data = validated(BlockSerializer, request, echoes=BlockSerializer)
        tool = get_object_or_404(listing.known(), pk=pk)
        made = blocking.draft(Actor.of(request), tool, data["set"], data["by"], is_new=data["new"])
        return Response(_DraftedSerializer(made).data)


class ToolApprovalSerializer(serializers.ModelSerializer[Approval]):
    tool = serializers.IntegerField(
        write_only=True, min_value=1, max_value=2**62, help_text="An id from `tools/`."
    )

    class Meta:
        model = Approval
        fields = ["id", "tool", *lists.DESCRIPTION, "note", "approved_by", "time"]
        read_only_fields = [*lists.DESCRIPTION, "approved_by", "time"]


class ToolApprovals(mixins.ListModelMixin, viewsets.GenericViewSet[Approval]):
    """The tools that an approver or admin has looked at and accepts."""

    permission_classes = [needs(VIEW, write=approvals.APPROVERS)]
    serializer_class = ToolApprovalSerializer
    queryset = Approval.objects.none()
    filter_backends = ()
    lookup_value_regex = "[0-9]{1,18}"

    def get_queryset(self) -> Any:
        return approvals.shown()

    @extend_schema(responses={201: ToolApprovalSerializer})
    def create(self, request: Request) -> Response:
        data = validated(ToolApprovalSerializer, request)
        approval = approvals.approve(Actor.of(request), data["tool"], data.get("note", ""))
        return Response(ToolApprovalSerializer(approval).data, status=201)

    def destroy(self, request: Request, pk: str) -> Response:
        approvals.withdraw(Actor.of(request), self.get_object().pk)
        return Response(status=204)


class ToolReport(viewsets.ViewSet):
    permission_classes = [needs(VIEW)]
    content_negotiation_class = AnyAccepted

    @extend_schema(
        parameters=[ToolExportFilter.openapi()],
        responses={(200, "application/json"): _Report, (200, "text/csv"): OpenApiTypes.STR},
    )
    @action(detail=False, url_path="tools")
    def export_tools(self, request: Request) -> StreamingHttpResponse:
        """Every matching tool with its number of devices, streamed."""
        chosen = ToolExportFilter.read(request.query_params)
        is_csv = chosen.params["format"] == "csv"
        return downloads.report_csv(chosen) if is_csv else downloads.report_json(chosen)
