from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import OPERATE, needs
from policyhub.policies import bundles
from policyhub.ui.bodies import validated


class BundleSerializer(serializers.Serializer[Any]):
    groups = serializers.ListField(
        child=serializers.CharField(max_length=100),
        default=list,
        max_length=100,
        help_text="All of the machine's groups, those of its own configuration included.",
    )
    days = serializers.IntegerField(
        min_value=1,
        max_value=bundles.MAX_DAYS,
        default=bundles.DEFAULT_DAYS,
        help_text="How long a machine will accept the file.",
    )


class Bundles(APIView):
    permission_classes = [needs(OPERATE)]

    @extend_schema(request=BundleSerializer, responses=OpenApiTypes.OBJECT, tags=["sets"])
    def post(self, request: Request) -> HttpResponse:
        """A signed file for `policyhub-agent sync --bundle`."""
        content = bundles.export(Actor.of(request), **validated(BundleSerializer, request))
        return HttpResponse(content, content_type="application/json")
