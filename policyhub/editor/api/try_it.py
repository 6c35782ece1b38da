"""Try it: a verdict, and the files that a device would get."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentclient.simulation import AGENTS
from policyhub.authoring.format import SYSTEMS
from policyhub.editor import setup_preview, try_it
from policyhub.editor.api.authoring import LenientSerializer, ViewerEndpoint
from policyhub.errors import Refused
from policyhub.fleet.models import Device

_TAGS = ["try it"]


def _texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class TrialTarget(LenientSerializer):
    device = serializers.IntegerField(
        required=False, min_value=1, max_value=2**31 - 1, help_text="Instead of os and groups."
    )
    os = serializers.ChoiceField(SYSTEMS, default="linux")
    groups = _texts(default=list)
    draft = serializers.CharField(default="", help_text="A set whose draft stands in for it.")
    remote = serializers.CharField(default="", help_text="The address of the remote origin.")


class Trial(TrialTarget):
    action = serializers.JSONField(
        help_text='As in the examples of rules: a command, or a map such as {"read": "a.pem"}. '
        'Its "files" give the text of uncommitted files by their paths, such as a script to follow.'
    )
    agent = serializers.ChoiceField(
        AGENTS,
        required=False,
        help_text="Who acts. By default cursor, or generic for a dialect that is not the system's.",
    )


class TrialMatch(LenientSerializer):
    rule = serializers.CharField()
    action = serializers.CharField()
    effect = serializers.CharField(help_text="decides, outranked, monitor or exempt.")
    subject = serializers.CharField(help_text="The command, path, host or script that it matched.")
    message = serializers.CharField()
    set = serializers.CharField()
    layer = serializers.CharField(help_text="Empty for a rule of the gate's own.")
    release = serializers.IntegerField(allow_null=True, help_text="null for a draft.")
    in_script = serializers.CharField(help_text="What it matched, where the subject is a script.")
    exempt_for = serializers.ListField(
        child=serializers.DictField(), help_text="The matchers of narrowed exemptions that lift it."
    )


class TrialHook(LenientSerializer):
    event = serializers.CharField()
    answer = serializers.DictField(help_text="What the gate prints.")


class TrialVerdict(LenientSerializer):
    agent = serializers.CharField()
    verdict = serializers.CharField(
        help_text="allow, record, rewrite, ask or deny, as this agent gets it."
    )
    rule = serializers.CharField(allow_null=True)
    rewritten = serializers.CharField(allow_null=True)
    matches = TrialMatch(many=True)
    advice = _texts(help_text="The context that the model would be given.")
    message = serializers.CharField(help_text="What the answer says about the verdict.")
    error = serializers.CharField(
        allow_null=True, help_text="Why the rules could not be applied, so that on_error decided."
    )
    hooks = TrialHook(many=True, help_text="Each call of the gate for this action, in order.")
    scripts = _texts(help_text="The scripts, package scripts and make targets that were followed.")
    notes = _texts()


class PreviewEntry(LenientSerializer):
    event = serializers.CharField()
    id = serializers.CharField()
    set = serializers.CharField(allow_null=True, help_text="null for the gate.")
    value = serializers.DictField()


class PreviewFile(LenientSerializer):
    agent = serializers.CharField()
    layer = serializers.CharField()
    path = serializers.CharField()
    text = serializers.CharField()
    entries = PreviewEntry(many=True)
    repos = _texts()
    except_repos = _texts()


class PreviewScript(LenientSerializer):
    set = serializers.CharField()
    name = serializers.CharField()
    text = serializers.CharField()


class PreviewSetupFile(LenientSerializer):
    agent = serializers.CharField()
    path = serializers.CharField(help_text="One that starts with ~/ is written in every home.")
    text = serializers.CharField(help_text="As written where there was no file, without hooks.")
    shared = serializers.BooleanField(help_text="Whether it may hold other people's settings too.")


class Preview(LenientSerializer):
    files = PreviewFile(many=True)
    setup_files = PreviewSetupFile(many=True, help_text="The files for the agent setup.")
    scripts = PreviewScript(many=True)
    notes = _texts()


def _target(given: dict[str, Any]) -> try_it.TryTarget:
    device = Device.objects.active().filter(pk=given.get("device", 0)).first()
    if "device" in given and device is None:
        raise Refused("No active device has this id.", field="device")
    return try_it.choose_target(device, given["os"], given["groups"], given["draft"])


class VerdictView(ViewerEndpoint):
    @extend_schema(summary="Judge an action", request=Trial, responses=TrialVerdict, tags=_TAGS)
    def post(self, request: Request) -> Response:
        given = Trial.read(request)
        target = _target(given)
        judgement = try_it.judge(target, given["action"], given["remote"], given.get("agent"))
        return Response(asdict(judgement) | {"notes": [*target.notes, *judgement.notes]})


class FilesView(ViewerEndpoint):
    @extend_schema(
        summary="Preview a device's files", request=TrialTarget, responses=Preview, tags=_TAGS
    )
    def post(self, request: Request) -> Response:
        given = TrialTarget.read(request)
        target = _target(given)
        files, scripts = try_it.files(target, given["remote"]), try_it.scripts(target.policy)
        preview: dict[str, object] = {"files": files, "scripts": scripts, "notes": target.notes}
        preview["setup_files"] = setup_preview.files(target.policy, target.agents)
        return Response(Preview(preview).data)
