"""Who can sign in, and with which roles."""

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from policyhub.accounts import people, tokens
from policyhub.accounts.audit import Actor
from policyhub.accounts.forms import EditPersonForm, NewPersonForm
from policyhub.accounts.models import User
from policyhub.accounts.permissions import ADMINISTER, VIEW, requires
from policyhub.ui import show_once
from policyhub.ui.forms import flash, refusal_into
from policyhub.ui.paging import page_of
from policyhub.ui.sorting import sorted_by


@requires(VIEW)
def list_people(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "").strip()
    found = User.objects.filter(
        Q(username__icontains=words) | Q(name__icontains=words) | Q(email__icontains=words)
    ).annotate(totp=Exists(Authenticator.objects.filter(user=OuterRef("pk"), type="totp")))
    rows = sorted_by(request, found, {"name": "username", "seen": "last_login"}, "name")
    context = {"page": page_of(request, rows), "mapping": settings.OIDC_ROLES}
    return render(request, "accounts/people.html", context)


@requires(ADMINISTER)
def list_tokens(request: HttpRequest) -> HttpResponse:
    page = page_of(request, tokens.visible_to(Actor.of(request)))
    return render(request, "accounts/tokens.html", {"page": page, "owners": True})


@requires(ADMINISTER)
def add(request: HttpRequest) -> HttpResponse:
    form = NewPersonForm(request.POST or None)
    if form.is_valid():
        with refusal_into(form):
            return _show_password(request, *people.add(Actor.of(request), **form.cleaned_data))
    page = {"title": "Add a person", "submit": "Add person", "cancel": reverse("people")}
    return render(request, "ui/form_page.html", {"form": form, "lead": "", **page})


@requires(ADMINISTER)
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    form = EditPersonForm(request, people.editable_fields(person))
    if person.single_sign_on:
        for name in ("name", "email", "roles"):
            form.fields[name].disabled, form.fields[name].required = True, False
    if form.is_valid():
        with refusal_into(form):
            people.change(Actor.of(request), person, form.cleaned_data)
            messages.success(request, f"Saved {person}.")
            return redirect("people")
    context = {"person": person, "form": form, "title": person.username, "submit": "Save"}
    return render(request, "accounts/person.html", context | {"cancel": reverse("people")})


@requires(ADMINISTER)
@require_POST
def set_active(request: HttpRequest, pk: int, active: bool) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    with flash(request, f"{person} is {'active again' if active else 'deactivated'}."):
        people.change(Actor.of(request), person, {"is_active": active})
    return redirect("people")


@requires(ADMINISTER)
@require_POST
def reset_sign_in(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    password = people.reset_sign_in(Actor.of(request), person)
    if person == request.user:
        update_session_auth_hash(request, person)
    return _show_password(request, person, password)


def _show_password(request: HttpRequest, person: User, password: str | None) -> HttpResponse:
    return show_once.redirect(
        request, "person-password", username=person.username, password=password
    )


@requires(ADMINISTER)
@never_cache
def new_password(request: HttpRequest, key: str) -> HttpResponse:
    return render(request, "accounts/password.html", show_once.take(request, key))
