from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import OPERATE, VIEW, needs
from policyhub.errors import Refused
from policyhub.fleet.models import Device, Group
from policyhub.groups import editing, members
from policyhub.ui.bodies import validated


class GroupSerializer(serializers.ModelSerializer[Group]):
    class Meta:
        model = Group
        fields = ["id", "name", "description", "created"]
        read_only_fields = ["created"]
        extra_kwargs: dict[str, Any] = {"name": {"validators": []}}


class DescriptionSerializer(serializers.Serializer[Any]):
    description = serializers.CharField(max_length=300, allow_blank=True, default="")


class MembersSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(["add", "remove"])
    devices = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62), max_length=members.MAX_NAMED
    )


class MovedSerializer(serializers.Serializer[Any]):
    change = serializers.IntegerField(
        source="pk", allow_null=True, help_text="The change that holds what loosens policy."
    )
    state = serializers.CharField(help_text="`live`, or `review` while it awaits approval.")

    @classmethod
    def answer(cls, change: object) -> Response:
        return Response(cls(change or {"pk": None, "state": "live"}).data)


class Groups(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Group]):
    """Groups of devices. `devices/?group=NAME` lists the members of one."""

    permission_classes = [needs(VIEW, write=OPERATE)]
    queryset = Group.objects.all()
    serializer_class = GroupSerializer
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(responses={201: GroupSerializer})
    def create(self, request: Request) -> Response:
        group = editing.create(
            Actor.of(request), **validated(GroupSerializer, request, lenient=True)
        )
        return Response(GroupSerializer(group).data, status=201)

    @extend_schema(request=DescriptionSerializer)
    def update(self, request: Request, pk: str) -> Response:
        """Change its description. Signed policy names groups, so they cannot be renamed."""
        group = self.get_object()
        editing.describe(
            Actor.of(request), group, **validated(DescriptionSerializer, request, lenient=True)
        )
        return Response(GroupSerializer(group).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a group that no policy, token or client configuration names."""
        editing.delete(Actor.of(request), self.get_object())
        return Response(status=204)

    @extend_schema(request=MembersSerializer, responses=MovedSerializer)
    @action(detail=True, methods=["post"], url_path="members")
    def move(self, request: Request, pk: str) -> Response:
        """Add or remove many devices. What loosens their policy goes through review."""
        name, asked = self.get_object().name, validated(MembersSerializer, request)
        ids = set(Device.objects.filter(pk__in=asked["devices"]).values_list("pk", flat=True))
        if unknown := set(asked["devices"]) - ids:
            raise Refused(f"No device has the id {min(unknown)}.", field="devices")
        add, remove = ([name], []) if asked["action"] == "add" else ([], [name])
        return MovedSerializer.answer(members.move(Actor.of(request), ids, add, remove))
