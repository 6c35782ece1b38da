from typing import Any

from django.http import FileResponse, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import ADMINISTER, VIEW, needs
from policyhub.exports import alerts, destinations, metrics, receivers
from policyhub.exports.evidence import export
from policyhub.exports.filters import EvidencePeriod
from policyhub.exports.models import Alert, Destination
from policyhub.exports.streams import STREAMS
from policyhub.ui.bodies import validated
from policyhub.ui.rest import AnyAccepted


class IntegrationSerializer(serializers.ModelSerializer[Destination]):
    origin = serializers.SerializerMethodField()
    streams = serializers.ListField(child=serializers.CharField())
    state = serializers.ChoiceField(["untried", "delivering", "failing", "paused"])

    class Meta:
        model = Destination
        fields = [
            *("id", "name", "kind", "origin", "streams", "enabled", "state"),
            *("sent", "rejected", "last_sent", "failing_since", "retry_at", "error"),
            *("last_rejected", "rejection"),
        ]

    def get_origin(self, destination: Destination) -> str:
        return destinations.origin(destination)


class NewIntegrationSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100)
    kind = serializers.ChoiceField(list(receivers.kinds()))
    url = serializers.CharField(max_length=1900)
    secret = serializers.CharField(max_length=2000, default="", allow_blank=True)
    streams = serializers.ListField(
        child=serializers.ChoiceField(list(STREAMS)), min_length=1, default=list(STREAMS)
    )
    enabled = serializers.BooleanField(default=True)
    backfill = serializers.BooleanField(
        default=False, help_text="Send all that is stored, even what was sent before."
    )


class ChangedIntegrationSerializer(NewIntegrationSerializer):
    url = serializers.CharField(max_length=1900, default="", help_text="Without it, it stays.")


class Integrations(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Destination]
):
    """SIEMs and webhooks that are sent OCSF records."""

    permission_classes = [needs(VIEW, write=ADMINISTER)]
    queryset = Destination.objects.all()
    serializer_class = IntegrationSerializer
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(request=NewIntegrationSerializer, responses={201: IntegrationSerializer})
    def create(self, request: Request) -> Response:
        made = destinations.save(
            Actor.of(request), None, **validated(NewIntegrationSerializer, request)
        )
        return Response(IntegrationSerializer(made).data, status=201)

    @extend_schema(request=ChangedIntegrationSerializer)
    def update(self, request: Request, pk: str) -> Response:
        """An empty secret keeps the stored one, unless the address changes."""
        asked = validated(ChangedIntegrationSerializer, request)
        saved = destinations.save(Actor.of(request), self.get_object().pk, **asked)
        return Response(IntegrationSerializer(saved).data)

    def destroy(self, request: Request, pk: str) -> Response:
        destinations.delete(Actor.of(request), self.get_object())
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Send one record now. What comes of it sets the state."""
        destinations.send_test(Actor.of(request), self.get_object())
        return Response(status=204)


class AlertSerializer(serializers.ModelSerializer[Alert]):
    state = serializers.ChoiceField(["firing", "resolved"])

    class Meta:
        model = Alert
        fields = ["id", "kind", "state", "title", "detail", "path", "opened", "resolved"]


class Alerts(mixins.ListModelMixin, viewsets.GenericViewSet[Alert]):
    """Newest first."""

    permission_classes = [needs(VIEW)]
    queryset = Alert.objects.all()
    serializer_class = AlertSerializer


class AlertSettingsSerializer(serializers.Serializer[Any]):
    coverage_below = serializers.IntegerField(min_value=0, max_value=100, help_text="In percent.")
    recipients = serializers.ListField(
        child=serializers.EmailField(),
        max_length=alerts.MAX_RECIPIENTS,
        default=list,
        help_text="Beside the admins.",
    )
    changed_tools = serializers.BooleanField(
        required=False,
        allow_null=True,
        help_text="Whether a change of an approved tool alerts. Left out, it stays as it is.",
    )


class AlertPreferences(APIView):
    permission_classes = [needs(VIEW, write=ADMINISTER)]
    serializer_class = AlertSettingsSerializer

    def get(self, request: Request) -> Response:
        return Response(AlertSettingsSerializer(alerts.preferences()).data)

    def put(self, request: Request) -> Response:
        saved = alerts.configure(Actor.of(request), **validated(AlertSettingsSerializer, request))
        return Response(AlertSettingsSerializer(saved).data)


class Evidence(APIView):
    permission_classes = [needs(VIEW)]
    content_negotiation_class = AnyAccepted

    @extend_schema(
        parameters=[EvidencePeriod.openapi()],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> FileResponse:
        """A signed zip, which `policyhub evidence verify` checks."""
        period = EvidencePeriod.read(request.query_params).params
        return export.download(Actor.of(request), **period)


@extend_schema(exclude=True)
class Metrics(APIView):
    permission_classes = [needs(VIEW)]
    content_negotiation_class = AnyAccepted

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(metrics.text(), content_type=metrics.CONTENT_TYPE)
