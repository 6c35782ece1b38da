"""Forms, and how a refusal reaches the person who sent one."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest

from policyhub.errors import Forbidden, Refused


class Renderer(TemplatesSetting):
    form_template_name = "ui/forms/form.html"
    field_template_name = "ui/forms/field.html"


@contextmanager
def refusal_into(form: BaseForm) -> Iterator[None]:
    """A refusal becomes an error of the validated form, so that what was typed is kept."""
    try:
        yield
    except Forbidden:
        raise
    except Refused as error:
        form.add_error(error.field if error.field in form.fields else None, error.detail)


@contextmanager
def flash(request: HttpRequest, success: str = "") -> Iterator[None]:
    """For a button's POST: the outcome shows on the next page."""
    try:
        yield
    except Forbidden:
        raise
    except Refused as error:
        messages.error(request, error.detail)
    else:
        if success:
            messages.success(request, success)
