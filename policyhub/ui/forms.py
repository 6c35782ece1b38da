"""Forms, and how a refusal reaches the person who sent one."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest

from policyhub.errors import Forbidden, Refused
from policyhub.ui import tickets


class Renderer(TemplatesSetting):
    form_template_name = "ui/forms/form.html"
    field_template_name = "ui/forms/field.html"


class EditForm(forms.Form):
    """A form for values that others may change while it is open.

    It remembers the values that it was opened on. A field that the person left alone follows what
    is stored now. One that both have changed is an error, until the person has seen it.
    """

    opened = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, request: HttpRequest, stored: Mapping[str, Any], sent: bool = True) -> None:
        """`sent` is false where the request sends another form of the same page."""
        data = request.POST.copy() if request.method == "POST" and sent else None
        super().__init__(data, initial=dict(stored))
        now = {name: _plain(value) for name, value in stored.items() if name in self.fields}
        self.initial["opened"] = json.dumps(now)
        self._clashes: list[str] = []
        if data is None:
            return
        for name, then in _opened_on(data.get("opened", "")).items():
            if name in now and then != now[name]:
                field, typed = self.fields[name], self[name].data
                if not field.has_changed(then, typed):
                    values = now[name] if isinstance(now[name], list) else [now[name]]
                    data.setlist(name, [str(value) for value in values if value is not None])
                elif field.has_changed(now[name], typed):
                    self._clashes.append(name)
        data["opened"] = self.initial["opened"]
        # The form is now as good as one that was opened in this request.
        tickets.renew(request)

    def clean(self) -> dict[str, Any]:
        for name in self._clashes:
            theirs = self.initial[name]
            words = ", ".join(theirs) if isinstance(theirs, list) else theirs
            self.add_error(
                name,
                f"Someone has changed this to “{words}” since you opened the form. Nothing is "
                "saved yet. Save again to replace theirs.",
            )
        self.cleaned_data.pop("opened", None)
        return self.cleaned_data


def _plain(value: object) -> Any:
    return sorted(value) if isinstance(value, list) else value


def _opened_on(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return {}


@contextmanager
def refusal_into(form: BaseForm) -> Iterator[None]:
    """Turn a refusal into an error of the validated form, so that what was typed is kept."""
    try:
        yield
    except Forbidden:
        raise
    except Refused as error:
        form.add_error(error.field if error.field in form.fields else None, error.detail)


@contextmanager
def flash(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Show a refusal, or else `success`, as a message on the next page."""
    try:
        yield
    except Forbidden:
        raise
    except Refused as error:
        messages.error(request, error.detail)
    else:
        if success:
            messages.success(request, success)
