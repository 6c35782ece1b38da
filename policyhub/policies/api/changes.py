from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import VIEW, needs
from policyhub.authoring.grading import grade_setup
from policyhub.policies import change_details, effects, review
from policyhub.policies.api.common import NoteInput, PartSerializer, ReachSerializer, RuleGrade
from policyhub.policies.models import Change
from policyhub.ui.bodies import validated


class ChangeSerializer(serializers.ModelSerializer[Change]):
    set = serializers.CharField(source="policy_set.name", default=None, allow_null=True)
    release = serializers.IntegerField(source="release.number", default=None, allow_null=True)

    class Meta:
        model = Change
        fields = [
            *("id", "kind", "title", "note", "state", "set", "release", "details"),
            *("proposed", "proposed_by", "approved_by", "closed", "closed_by", "closing_note"),
            *("signed", "exemption"),
        ]


class FullChangeSerializer(ChangeSerializer):
    parts = serializers.SerializerMethodField()
    reach = serializers.SerializerMethodField()
    effects = serializers.SerializerMethodField()
    setup_grades = serializers.SerializerMethodField()
    setup_warnings = serializers.SerializerMethodField()

    class Meta(ChangeSerializer.Meta):
        fields = [
            *ChangeSerializer.Meta.fields,
            *("source", "parts", "reach", "effects", "setup_grades", "setup_warnings"),
        ]

    @extend_schema_field(RuleGrade(many=True))
    def get_setup_grades(self, change: Change) -> Any:
        release = change_details.with_setup(change)
        return RuleGrade(grade_setup(release) if release else [], many=True).data

    def get_setup_warnings(self, change: Change) -> list[str]:
        """The lint's warnings about the agent setup of a release in review."""
        return change_details.setup_warnings(change)

    def get_effects(self, change: Change) -> list[str]:
        """What an approval brings about beyond the diff."""
        return effects.of(change)

    @extend_schema_field(PartSerializer(many=True))
    def get_parts(self, change: Change) -> list[dict[str, Any]]:
        return [asdict(part) for part in change_details.parts(change)]

    @extend_schema_field(ReachSerializer(allow_null=True))
    def get_reach(self, change: Change) -> dict[str, Any] | None:
        reach = change_details.reach_of(change)
        return asdict(reach) if reach else None


_decision = extend_schema(request=NoteInput, responses=ChangeSerializer)


class Changes(viewsets.ReadOnlyModelViewSet[Change]):
    """Every change to the fleet's policy, whether it awaits review or is long made."""

    permission_classes = [needs(VIEW)]
    queryset = review.history()
    filterset_fields = ["state", "kind"]

    def get_serializer_class(self) -> type[ChangeSerializer]:
        return ChangeSerializer if self.action == "list" else FullChangeSerializer

    @_decision
    def approve(self, request: Request, pk: int) -> Response:
        """Approve and make the change. Needs a signed-in person who wrote no part of it."""
        return self._decide(request, review.approve)

    @_decision
    def reject(self, request: Request, pk: int) -> Response:
        """Needs a signed-in person who may approve."""
        return self._decide(request, review.reject)

    @_decision
    def withdraw(self, request: Request, pk: int) -> Response:
        """For those who wrote the change, and for admins."""
        return self._decide(request, review.withdraw)

    def _decide(self, request: Request, act: Callable[[Actor, Change, str], Change]) -> Response:
        lenient = act is not review.approve
        note = validated(NoteInput, request, echoes=FullChangeSerializer, lenient=lenient)["note"]
        return Response(ChangeSerializer(act(Actor.of(request), self.get_object(), note)).data)
