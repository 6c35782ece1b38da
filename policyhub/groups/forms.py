from django import forms

from policyhub.ui.forms import EditForm


class DescriptionForm(EditForm):
    description = forms.CharField(max_length=300, required=False)


class GroupForm(forms.Form):
    name = forms.CharField(
        max_length=100, help_text="Policy sets select devices by this name. It cannot be changed."
    )
    description = DescriptionForm.base_fields["description"]


class MembersForm(forms.Form):
    devices = forms.CharField(
        widget=forms.Textarea({"rows": 5, "class": "mono"}),
        help_text="Host names or serial numbers, one on each line.",
    )
