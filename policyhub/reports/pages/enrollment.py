import json

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import OPERATE, VIEW, requires
from policyhub.fleet import enrollment
from policyhub.fleet.models import EnrollmentToken, Group
from policyhub.reports import configuration
from policyhub.ui import once
from policyhub.ui.forms import flash, refusal_into
from policyhub.ui.links import public_url
from policyhub.ui.tables import page_of


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=100, required=False, help_text="Where it will be used, such as “Jamf, Berlin”."
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.all(),
        to_field_name="name",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Devices that enroll with it join these. Make new ones under Groups.",
    )
    days = forms.IntegerField(
        label="Valid for (days)",
        min_value=1,
        max_value=enrollment.MAX_DAYS,
        initial=enrollment.DEFAULT_DAYS,
        help_text="Devices that have enrolled carry on after it expires.",
    )
    quota = forms.IntegerField(
        min_value=1,
        max_value=enrollment.MAX_QUOTA,
        required=False,
        help_text="How many devices it can enroll. Leave it empty for any number.",
    )


@requires(VIEW)
def tokens(request: HttpRequest) -> HttpResponse:
    page = page_of(request, EnrollmentToken.objects.all())
    return render(request, "reports/enrollment.html", {"page": page})


@requires(OPERATE)
def new_token(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusal_into(form):
            asked = dict(form.cleaned_data)
            names = [group.name for group in asked.pop("groups")]
            token, secret = enrollment.create_token(Actor.of(request), group_names=names, **asked)
            config = json.dumps(configuration.for_token(public_url(request), secret), indent=2)
            return once.redirect(request, "enrollment-made", token=str(token), config=config)
    context = {
        "title": "New enrollment token",
        "lead": "It lets machines enroll, and nothing else. Assume that their users can read it.",
        "form": form,
        "submit": "Create",
        "cancel": reverse("enrollment"),
    }
    return render(request, "ui/form_page.html", context)


@requires(OPERATE)
@never_cache
def made_token(request: HttpRequest, key: str) -> HttpResponse:
    made = once.take(request, key)
    context = made | {"is_local": "http://" in made["config"]}
    return render(request, "reports/enrollment_made.html", context)


@requires(OPERATE)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(EnrollmentToken, pk=pk)
    with flash(request, f"Revoked {token}."):
        enrollment.revoke_token(Actor.of(request), token)
    return redirect("enrollment")
