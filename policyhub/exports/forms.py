import re

from django import forms
from django.core.validators import validate_email

from policyhub.exports import alerts, receivers
from policyhub.exports.streams import STREAMS
from policyhub.ui.forms import EditForm


class DestinationForm(EditForm):
    name = forms.CharField(max_length=100)
    kind = forms.ChoiceField(choices=[(name, one.LABEL) for name, one in receivers.kinds().items()])
    url = forms.CharField(
        label="Address", max_length=1900, help_text="For Splunk and OTLP, the usual path is added."
    )
    secret = forms.CharField(
        max_length=2000,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Splunk's token, OTLP's bearer token, or the key that signs a webhook. "
        "Left empty, a new webhook is given one, and a stored one is kept.",
    )
    streams = forms.MultipleChoiceField(
        label="Send",
        choices=[(name, stream.label) for name, stream in STREAMS.items()],
        initial=list(STREAMS),
        widget=forms.CheckboxSelectMultiple,
    )
    backfill = forms.BooleanField(
        label="Also send what is stored already",
        required=False,
        help_text="Once, from the oldest record on, even if some were sent before.",
    )
    enabled = forms.BooleanField(
        required=False, initial=True, help_text="While it is off, records wait on the server."
    )


class AlertSettingsForm(EditForm):
    coverage_below = forms.IntegerField(
        label="Alert when coverage is below (%)",
        min_value=0,
        max_value=100,
        help_text="0 is never.",
    )
    changed_tools = forms.BooleanField(
        label="Alert when an approved tool changes",
        required=False,
        help_text="Once for each name, when a device has it with another identity or digest.",
    )
    recipients = forms.CharField(
        label="Also mail",
        required=False,
        help_text="Addresses beside the admins', with commas between.",
    )

    def clean_recipients(self) -> list[str]:
        addresses = re.findall(r"[^\s,;]+", self.cleaned_data["recipients"])
        if len(addresses) > alerts.MAX_RECIPIENTS:
            raise forms.ValidationError(f"Give at most {alerts.MAX_RECIPIENTS} addresses.")
        for address in addresses:
            try:
                validate_email(address)
            except forms.ValidationError as error:
                raise forms.ValidationError(f"{address} is not an email address.") from error
        return addresses


class PeriodForm(forms.Form):
    since = forms.DateField(label="First day", widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="Last day", widget=forms.DateInput({"type": "date"}))
