from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agentclient.policy.messages import Report
from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import OPERATE, RESOLVE_USERS, VIEW, needs
from policyhub.devices import held_releases, history, last_report, lifecycle, listing
from policyhub.devices.enrollment import MAX_GROUPS
from policyhub.devices.filters import DeviceFilter, TimelineFilter
from policyhub.fleet.models import Device
from policyhub.groups import members
from policyhub.groups.api import MovedSerializer
from policyhub.policies import delivery
from policyhub.reports import pseudonyms
from policyhub.ui.bodies import validated
from policyhub.ui.serializers import serializer_for

DeviceRowSerializer = serializer_for(listing.DeviceRow)


class DeviceSerializer(DeviceRowSerializer):  # type: ignore[valid-type,misc]
    reason = serializers.CharField()
    advice = serializers.CharField()
    state_since = serializers.DateTimeField()
    superseded_by = serializers.IntegerField(allow_null=True)
    cloned_from = serializers.IntegerField(allow_null=True)
    releases = serializer_for(held_releases.DeviceRelease)(many=True)
    offered = serializers.DictField(
        child=serializers.IntegerField(), help_text="The release that a check-in gives, by set."
    )
    report = serializer_for(Report)(allow_null=True, help_text="As the device last sent it.")


class ReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=500, default="", allow_blank=True)


def _names() -> serializers.ListField:
    name = serializers.CharField(max_length=100)
    return serializers.ListField(child=name, max_length=MAX_GROUPS, default=list)


class MoveSerializer(serializers.Serializer[Any]):
    add = _names()
    remove = _names()


class ResolveSerializer(serializers.Serializer[Any]):
    pseudonym = serializers.CharField(max_length=64)
    reason = serializers.CharField(max_length=500)
    candidates = serializers.ListField(
        child=serializers.CharField(max_length=255),
        max_length=pseudonyms.MAX_CANDIDATES,
        default=list,
        help_text="Account names or addresses to try, besides those of the inventory.",
    )


class ResolvedSerializer(serializers.Serializer[Any]):
    account = serializers.CharField(allow_null=True)


_CHANGES_STANDING = extend_schema(request=ReasonSerializer, responses=DeviceSerializer)


class Devices(viewsets.GenericViewSet[Device]):
    permission_classes = [needs(VIEW, write=OPERATE)]
    queryset = Device.objects.select_related("heartbeat")
    serializer_class = DeviceSerializer
    filter_backends = ()
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(parameters=[DeviceFilter.openapi()], responses=DeviceRowSerializer(many=True))
    def list(self, request: Request) -> Response:
        """Enrolled devices, and the inventory's machines that are missing."""
        rows: Any = listing.DeviceList(DeviceFilter.read(request.query_params))
        return self.get_paginated_response(
            DeviceRowSerializer(self.paginate_queryset(rows), many=True).data
        )

    def retrieve(self, request: Request, pk: str) -> Response:
        """A device, why it has its state, and its last report."""
        return _detail_response(self.get_object())

    @extend_schema(
        parameters=[TimelineFilter.openapi()],
        responses=serializer_for(history.TimelineEntry)(many=True),
    )
    @action(detail=True, pagination_class=None)
    def timeline(self, request: Request, pk: str) -> Response:
        """Which releases it held when, and who approved them, newest first."""
        entries = history.of(
            self.get_object(), TimelineFilter.read(request.query_params).params.get("day")
        )
        return Response(serializer_for(history.TimelineEntry)(entries, many=True).data)

    @_CHANGES_STANDING
    @action(detail=True, methods=["post"])
    def retire(self, request: Request, pk: str) -> Response:
        """Shut it out, and stop counting it. An inventory that lists it counts it as missing."""
        return self._change(request, "retire")

    @_CHANGES_STANDING
    @action(detail=True, methods=["post"])
    def revoke(self, request: Request, pk: str) -> Response:
        """Shut it out. It keeps its last policy, and counts as unprotected."""
        return self._change(request, "revoke")

    @_CHANGES_STANDING
    @action(detail=True, methods=["post"])
    def reinstate(self, request: Request, pk: str) -> Response:
        """Undo a retirement or a revocation."""
        return self._change(request, "reinstate")

    @extend_schema(request=MoveSerializer, responses=MovedSerializer)
    @action(detail=True, methods=["post"])
    def groups(self, request: Request, pk: str) -> Response:
        """Add it to groups or remove it. What loosens its policy goes through review."""
        ids = [self.get_object().pk]
        change = members.move(Actor.of(request), ids, **validated(MoveSerializer, request))
        return MovedSerializer.answer(change)

    @extend_schema(request=ResolveSerializer, responses=ResolvedSerializer)
    @action(detail=True, methods=["post"], permission_classes=[needs(RESOLVE_USERS)])
    def resolve(self, request: Request, pk: str) -> Response:
        """The account behind one of its pseudonyms. Every attempt is audited."""
        asked = validated(ResolveSerializer, request, lenient=True)
        return Response(
            {"account": pseudonyms.resolve(Actor.of(request), self.get_object(), **asked)}
        )

    def _change(self, request: Request, what: str) -> Response:
        reason = validated(ReasonSerializer, request, lenient=what == "revoke")["reason"]
        return _detail_response(
            lifecycle.change(Actor.of(request), self.get_object(), what, reason)
        )


def _detail_response(device: Device) -> Response:
    more = {
        "reason": device.why.title,
        "advice": device.why.advice,
        "state_since": device.state_since,
        "superseded_by": device.superseded_by_id,
        "cloned_from": device.cloned_from_id,
        "releases": held_releases.describe([device.releases])[0],
        "offered": {
            name: it["number"] for name, it in delivery.current().offered_to(device).items()
        },
        "report": last_report.whole(device),
    }
    return Response(DeviceSerializer(vars(listing.row_of(device)) | more).data)
