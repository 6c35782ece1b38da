from typing import Any

from django import forms

from policyhub.policies import draft_rules
from policyhub.tools import block_rules
from policyhub.tools.models import Tool

NEW_SET = "(new)"


class ApprovalForm(forms.Form):
    note = forms.CharField(
        max_length=300, required=False, help_text="What you checked, or a ticket. Optional."
    )


class BlockForm(forms.Form):
    by = forms.MultipleChoiceField(
        label="Deny the calls to",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one."},
        help_text="Each makes a rule. A developer can rename a server, so its name is the weakest. "
        "But the gate may know only the name of a server that a plugin brings.",
    )
    set = forms.ChoiceField(label="In the draft of")
    name = forms.CharField(
        label="The new set's name", max_length=64, required=False, initial="blocked-mcp-servers"
    )

    def __init__(self, data: Any, tool: Tool) -> None:
        super().__init__(data, initial={"by": block_rules.advised(tool)})
        labels = {
            "host": f"Any remote server on the host {tool.identity}",
            "launch": f"Any local server whose launch line has {tool.identity}",
            "name": f"Any server named {tool.name}",
        }
        ways = block_rules.possible(tool)
        choices = draft_rules.choices() | {NEW_SET: "A new set, for all devices"}
        fields: dict[str, Any] = self.fields
        fields["by"].choices, fields["set"].choices = {way: labels[way] for way in ways}, choices
        usual = self.fields["name"].initial
        self.initial["set"] = usual if usual in choices else NEW_SET
