from django import forms


class ResolveForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="It goes into the audit trail.")
    candidates = forms.CharField(
        label="Account names to try",
        required=False,
        max_length=100_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="The server never learns account names, so it tests candidates: these, the "
        "inventory's user of this device, and its host name.",
    )
