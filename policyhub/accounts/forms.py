from typing import Any

from django import forms

from policyhub.accounts import tokens
from policyhub.accounts.models import User
from policyhub.accounts.roles import ROLE_CHOICES, ROLES, WHAT_ROLES_DO
from policyhub.ui.forms import EditForm


class PersonForm(forms.Form):
    name = forms.CharField(max_length=200, required=False)
    email = forms.EmailField(required=False, help_text="For requests to review, if they approve.")
    roles = forms.MultipleChoiceField(
        choices=[(role, f"{label}: {WHAT_ROLES_DO[role]}") for role, label in ROLE_CHOICES],
        widget=forms.CheckboxSelectMultiple,
    )
    resolves_users = forms.BooleanField(
        label="May resolve pseudonyms",
        required=False,
        help_text="Lets them learn who is behind a finding. Each use is in the audit trail.",
    )


class EditPersonForm(EditForm, PersonForm):
    pass


class NewPersonForm(PersonForm):
    username = forms.CharField(max_length=150, widget=forms.TextInput({"autofocus": True}))

    field_order = ["username"]


class ApiTokenForm(forms.Form):
    name = forms.CharField(
        max_length=100, help_text="What it is for.", widget=forms.TextInput({"autofocus": True})
    )
    role = forms.ChoiceField(help_text="A token can never approve, or do more than you can.")
    days = forms.IntegerField(
        label="Days until it expires",
        initial=tokens.DEFAULT_DAYS,
        min_value=1,
        max_value=tokens.MAX_DAYS,
    )

    def __init__(self, data: Any, owner: User) -> None:
        super().__init__(data)
        role = self.fields["role"]
        assert isinstance(role, forms.ChoiceField)
        role.choices = [one for one in ROLE_CHOICES[::-1] if ROLES[one[0]] <= owner.permissions]
