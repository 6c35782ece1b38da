from typing import Any

from django import forms
from django.db.models import Q

from policyhub.editor.forms.fields import CODE
from policyhub.fleet.models import OS_NAMES, Device, Group
from policyhub.policies.models import PolicySet

_ACTIONS = {
    "shell": "Runs a command",
    "read": "Reads a file",
    "write": "Writes a file",
    "delete": "Deletes a file",
    "prompt": "Gets a prompt",
    "fetch": "Fetches an address",
    "mcp": "Calls an MCP tool",
    "tool": "Calls another tool",
    "subagent": "Starts a subagent",
    "model": "Uses a model",
    "email": "Is signed in as",
}


class TrialForm(forms.Form):
    kind = forms.ChoiceField(label="The agent", choices=_ACTIONS.items(), required=False)
    action = forms.CharField(
        label="Command, path or prompt",
        required=False,
        widget=forms.Textarea(CODE | {"rows": 1, "autofocus": True}),
    )
    content = forms.CharField(required=False, widget=forms.Textarea(CODE | {"rows": 1}))
    server = forms.CharField(label="The server's address or launch line", required=False)
    device = forms.CharField(
        required=False,
        widget=forms.TextInput({"list": "devices", "placeholder": "Name or serial"}),
    )
    groups = forms.ChoiceField(label="Group", required=False)
    os = forms.ChoiceField(label="System", choices=OS_NAMES.items(), required=False)
    remote = forms.CharField(
        label="Repository",
        required=False,
        widget=forms.TextInput({"placeholder": "git@git.example.com:team/shop.git"}),
    )
    draft = forms.ChoiceField(label="Policy", required=False)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        groups = Group.objects.values_list("name", "name")
        sets = PolicySet.objects.values_list("name", flat=True)
        choices = {
            "groups": [("", "None"), *groups],
            "draft": [("", "As published"), *((it, f"With the draft of {it}") for it in sets)],
        }
        for name, offered in choices.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = offered

    def clean_device(self) -> Device | None:
        given = self.cleaned_data["device"]
        if not given:
            return None
        devices = Device.objects.active()
        number = given.removeprefix("#")
        found = list(devices.filter(Q(name=given) | Q(serial=given))[:10])
        if not found and number.isascii() and number.isdigit() and len(number) < 10:
            found = list(devices.filter(pk=number))
        if len(found) > 1:
            numbers = ", ".join(f"#{device.pk}" for device in found)
            raise forms.ValidationError(f"Several devices have this name. Enter one of {numbers}.")
        if not found:
            raise forms.ValidationError("No active device has this name or serial.")
        return found[0]

    def suggestions(self) -> list[str]:
        typed = self.data.get("device", "").replace("\0", "")
        named = Device.objects.active().filter(name__istartswith=typed).order_by("name")
        return list(named.values_list("name", flat=True)[:20])

    def example(self) -> dict[str, Any] | None:
        given, kind = self.cleaned_data, self.cleaned_data["kind"] or "shell"
        if not given["action"]:
            return None
        example = {kind: given["action"].replace("\r\n", "\n")}
        if kind == "write":
            example["content"] = given["content"]
        elif kind == "mcp":
            is_url = given["server"].startswith(("http://", "https://"))
            example["url" if is_url else "command"] = given["server"]
            example["arguments"] = given["content"]
        return {key: value for key, value in example.items() if value}
