from functools import cached_property
from typing import Any

from django.db.models import F
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import APPROVE, AUTHOR, VIEW, needs
from policyhub.policies import exemption_requests, exemption_uses, exemptions, models
from policyhub.policies.api.changes import ChangeSerializer
from policyhub.policies.api.common import NoteInput
from policyhub.policies.filters import ExemptionFilter
from policyhub.policies.models import Change, Exemption
from policyhub.ui.bodies import validated

STATES = list(Exemption.STATES)


class UsesSerializer(serializers.Serializer[exemption_uses.Uses]):
    count = serializers.IntegerField(help_text="Actions that it let by, or a hook's skipped runs.")
    devices = serializers.IntegerField(help_text="That reported a use.")
    last = serializers.DateTimeField(allow_null=True)
    since = serializers.DateTimeField(
        allow_null=True, help_text="Its signature, or the oldest day whose events are kept."
    )
    countable = serializers.BooleanField(help_text="False for a verbatim hook.")
    unknown_devices = serializers.IntegerField(
        help_text="That it covers, and whose client or server was too old to count uses."
    )
    complete = serializers.BooleanField(help_text="Only then does a count of 0 mean never used.")


class DeviceUsesSerializer(serializers.Serializer[Any]):
    device = serializers.CharField(source="name")
    device_id = serializers.IntegerField(source="pk")
    count = serializers.IntegerField(source="uses", allow_null=True, help_text="Null if unknown.")
    last = serializers.DateTimeField(source="last_used", allow_null=True)
    unknown = serializers.BooleanField(help_text="Whether it may have uses that went unreported.")


class ExemptionSerializer(serializers.ModelSerializer[Exemption]):
    state = serializers.ChoiceField(STATES, help_text="What has been decided.")
    in_force = serializers.BooleanField(help_text="Whether the signed index lifts the rule.")
    awaits_signature = serializers.BooleanField(help_text="Its grant or its revocation does.")
    uses = serializers.SerializerMethodField()

    class Meta:
        model = Exemption
        fields = "__all__"

    @extend_schema_field(UsesSerializer)
    def get_uses(self, exemption: Exemption) -> Any:
        return UsesSerializer(self._uses[exemption.pk]).data

    @cached_property
    def _uses(self) -> dict[int, Any]:
        """The uses of every exemption on the page, fetched at once."""
        shown: Any = self.root.instance
        return exemption_uses.of(shown if self.parent else [shown])


class NewExemptionSerializer(serializers.Serializer[Any]):
    rule = serializers.CharField(max_length=300, help_text="A live rule's or hook's full id.")
    device = serializers.IntegerField(min_value=1, max_value=2**62, required=False, allow_null=True)
    group = serializers.CharField(max_length=100, required=False, allow_blank=True)
    repo = serializers.CharField(
        max_length=290, required=False, allow_blank=True, help_text="As host/path."
    )
    reason = serializers.CharField(max_length=2000, help_text="Stays on the server.")
    expires = serializers.DateTimeField(help_text="Within a year.")


class ExemptionRequestSerializer(serializers.ModelSerializer[models.Request]):
    class Meta:
        model = models.Request
        fields = "__all__"


class GrantSerializer(NoteInput):
    expires = serializers.DateTimeField(help_text="Within a year.")


class ExemptionViewSet(viewsets.ReadOnlyModelViewSet[Exemption]):
    """Each lifts one rule or hook for a device, a group or a repository, until it expires."""

    permission_classes = [needs(VIEW, write=AUTHOR)]
    queryset = Exemption.objects.all()
    serializer_class = ExemptionSerializer
    filterset_class = ExemptionFilter

    @extend_schema(
        request=NewExemptionSerializer, responses={201: ChangeSerializer, 202: ChangeSerializer}
    )
    def create(self, request: Request) -> Response:
        """Give one of device, group and repo. Answers 202 while it awaits approval or signing."""
        terms = exemptions.Terms(**validated(NewExemptionSerializer, request))
        change = exemptions.propose(Actor.of(request), terms)
        status = 201 if change.state == Change.State.LIVE else 202
        return Response(ChangeSerializer(change).data, status=status)

    @extend_schema(responses=DeviceUsesSerializer(many=True))
    def use_list(self, request: Request, pk: int) -> Response:
        """The devices that used it, latest first, and then those that cannot tell."""
        devices = exemption_uses.by_device(self.get_object())
        page = self.paginate_queryset(devices.order_by(F("last_used").desc(nulls_last=True), "pk"))
        return self.get_paginated_response(DeviceUsesSerializer(page, many=True).data)

    @extend_schema(request=None)
    def revoke(self, request: Request, pk: int) -> Response:
        """End it early, as an author or as whoever approved it. That needs no approval."""
        revoked = exemptions.revoke(Actor.of(request), self.get_object())
        return Response(ExemptionSerializer(revoked).data)


class RequestViewSet(viewsets.ReadOnlyModelViewSet[models.Request]):
    """What blocked developers ask for with `policyhub-agent request`."""

    permission_classes = [needs(VIEW, write=APPROVE)]
    queryset = models.Request.objects.all()
    serializer_class = ExemptionRequestSerializer
    filterset_fields = ["state", "rule"]

    @extend_schema(request=GrantSerializer)
    def grant(self, request: Request, pk: int) -> Response:
        """Exempt the device that asked. Needs a signed-in person who may approve."""
        data = validated(GrantSerializer, request)
        granted = exemption_requests.grant(Actor.of(request), self.get_object(), **data)
        return Response(ExemptionRequestSerializer(granted).data)

    @extend_schema(request=NoteInput)
    def refuse(self, request: Request, pk: int) -> Response:
        """The developer sees the note."""
        data = validated(NoteInput, request, lenient=True)
        refused = exemption_requests.refuse(Actor.of(request), self.get_object(), **data)
        return Response(ExemptionRequestSerializer(refused).data)
