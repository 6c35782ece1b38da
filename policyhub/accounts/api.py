"""People, tokens and the audit trail in the REST API."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from policyhub.accounts import audit, audit_search, people, serializers, tokens
from policyhub.accounts.audit import Actor
from policyhub.accounts.filters import AuditFilter
from policyhub.accounts.models import AuditEntry, Token, User
from policyhub.accounts.permissions import ADMINISTER, VIEW, needs, signed_in
from policyhub.ui.bodies import StrictWrites


class Caller(APIView):
    permission_classes = [needs(VIEW)]

    @extend_schema(operation_id="caller", tags=["people"], responses=serializers.CallerSerializer)
    def get(self, request: Request) -> Response:
        """Who the caller is, and what they may do."""
        actor = Actor.of(request)
        token = actor.token and actor.token.name
        return Response(
            {"name": actor.name, "token": token, "permissions": sorted(actor.permissions)}
        )


class People(
    StrictWrites,
    mixins.CreateModelMixin,
    mixins.UpdateModelMixin,
    viewsets.ReadOnlyModelViewSet[User],
):
    """People are deactivated (`is_active`), never deleted."""

    permission_classes = [needs(VIEW, write=ADMINISTER)]
    queryset = User.objects.all()
    filterset_fields = ["username", "is_active"]

    def get_serializer_class(self) -> type[BaseSerializer[User]]:
        new = self.action == "create"
        return serializers.NewPersonSerializer if new else serializers.PersonSerializer

    def perform_create(self, serializer: BaseSerializer[Any]) -> None:
        person, password = people.add(Actor.of(self.request), **serializer.validated_data)
        vars(person)["first_password"] = password
        serializer.instance = person

    def perform_update(self, serializer: BaseSerializer[Any]) -> None:
        actor = Actor.of(self.request)
        serializer.instance = people.change(actor, self.get_object(), serializer.validated_data)

    @extend_schema(request=None, responses=serializers.PasswordSerializer)
    @action(["POST"], detail=True, url_path="reset-sign-in")
    def reset_sign_in(self, request: Request, pk: str) -> Response:
        """A new password, and no second factor. Needs a session, not a token."""
        return Response({"password": people.reset_sign_in(Actor.of(request), self.get_object())})


class Tokens(StrictWrites, mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet[Token]):
    """The caller's API tokens, or everyone's for an admin. Creating one needs a session."""

    permission_classes = [needs(VIEW)]
    queryset = Token.objects.none()

    def get_queryset(self) -> QuerySet[Token]:
        return tokens.visible_to(Actor.of(self.request))

    def get_serializer_class(self) -> type[BaseSerializer[Token]]:
        new = self.action == "create"
        return serializers.NewTokenSerializer if new else serializers.TokenSerializer

    def perform_create(self, serializer: BaseSerializer[Any]) -> None:
        actor, owner = Actor.of(self.request), signed_in(self.request)
        token, secret = tokens.create(actor, owner, **serializer.validated_data)
        vars(token)["secret"] = secret
        serializer.instance = token

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def revoke(self, request: Request, pk: str) -> Response:
        """A token may revoke itself. Revoking another takes its owner's session, or an admin."""
        token = self.get_object()
        tokens.revoke(Actor.of(request), token)
        return Response(self.get_serializer(token).data)


class AuditTrail(viewsets.ReadOnlyModelViewSet[AuditEntry]):
    """Every change, newest first."""

    permission_classes = [needs(VIEW)]
    queryset = AuditEntry.objects.all()
    serializer_class = serializers.AuditEntrySerializer
    filterset_class = AuditFilter

    @extend_schema(filters=True, responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(["GET"], detail=False)
    def export(self, request: Request) -> StreamingHttpResponse:
        """The chosen entries as CSV, oldest first."""
        return audit_search.as_csv(self.filter_queryset(self.get_queryset()), bom=False)

    @extend_schema(
        parameters=[OpenApiParameter("hash", description="A `head` that was noted earlier.")],
        responses=serializers.VerificationSerializer,
    )
    @action(["GET"], detail=False)
    def verify(self, request: Request) -> Response:
        """Check the whole hash chain."""
        result = audit.verify(request.query_params.get("hash", ""))
        return Response(serializers.VerificationSerializer(result).data)
