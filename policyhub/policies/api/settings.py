from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agentclient.policy.questions import LEVELS
from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import ADMINISTER, VIEW, needs
from policyhub.errors import Refused
from policyhub.policies import changes, delivery, settings
from policyhub.policies.api.changes import ChangeSerializer
from policyhub.policies.api.common import NoteInput
from policyhub.policies.models import Change
from policyhub.ui.bodies import refuse_unknown_fields, validated


def _names(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=100), **options)


class SettingsSerializer(serializers.Serializer[Any]):
    telemetry = serializers.ChoiceField(["findings", "commands"])
    telemetry_groups = _names(help_text="Limits the `commands` level. Empty means all devices.")
    collect_tools = serializers.BooleanField(
        help_text="Whether devices list their tools, and findings name MCP servers and tools. "
        "Turning it off deletes what was collected."
    )
    questions = serializers.ChoiceField(
        [*LEVELS],
        help_text="What devices answer from their history. `hunts` allows both.",
        error_messages={"invalid_choice": f"Use one of: {', '.join(LEVELS)}."},
    )
    on_error = serializers.ChoiceField(["deny", "allow"])
    fail_closed = serializers.BooleanField()
    linger_ms = serializers.IntegerField(min_value=0, max_value=settings.MAX_LINGER_MS)
    except_agents = _names(help_text=f"Not wired at all: {', '.join(settings.AGENTS)}.")
    agents = _names(help_text="For older clients, which otherwise wire only what they find.")
    extra_events = _names(help_text="Cursor events that are newer than the client.")


class SettingsUpdateSerializer(SettingsSerializer, NoteInput):
    pass


class ApprovalsSerializer(NoteInput):
    approvals = serializers.BooleanField()


class SettingsStateSerializer(SettingsSerializer):
    approvals = serializers.BooleanField(help_text="Whether changes need a second person.")
    unsigned = _names(help_text="Those whose value here is approved, and not yet signed.")
    change = ChangeSerializer(allow_null=True, help_text="The one that this request proposed.")


def _state(change: Change | None = None) -> Response:
    state = {**settings.approved(), "approvals": changes.approvals_on(), "change": change}
    state["unsigned"] = delivery.unsigned_settings()
    waits = change is not None and change.state != Change.State.LIVE
    return Response(SettingsStateSerializer(state).data, status=202 if waits else 200)


_ANSWERS = {200: SettingsStateSerializer, 202: SettingsStateSerializer}


class Settings(APIView):
    permission_classes = [needs(VIEW, write=ADMINISTER)]

    @extend_schema(responses=SettingsStateSerializer)
    def get(self, request: Request) -> Response:
        """The fleet-wide settings."""
        return _state()

    @extend_schema(request=SettingsUpdateSerializer, responses=_ANSWERS)
    def patch(self, request: Request) -> Response:
        """Change the given settings. Answers 202 while that awaits approval or a signature."""
        form = SettingsUpdateSerializer(data=request.data, partial=True)
        refuse_unknown_fields(form, request, SettingsStateSerializer)
        form.is_valid(raise_exception=True)
        if request.data.get("approvals") not in (None, changes.approvals_on()):
            raise Refused("Turn approvals on or off at settings/approvals/.", field="approvals")
        values = dict(form.validated_data)
        note = values.pop("note", None) or ""
        return _state(settings.propose(Actor.of(request), values, note))


class Approvals(APIView):
    permission_classes = [needs(ADMINISTER)]

    @extend_schema(request=ApprovalsSerializer, responses=_ANSWERS)
    def put(self, request: Request) -> Response:
        """Turn approvals on, or propose to turn them off."""
        data = validated(ApprovalsSerializer, request, echoes=SettingsStateSerializer)
        return _state(
            settings.require_approvals(Actor.of(request), data["approvals"], data["note"])
        )
