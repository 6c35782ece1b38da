"""The signed-in person's own account and tokens."""

import functools
from collections.abc import Callable

from allauth.mfa.models import Authenticator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from policyhub.accounts import tokens
from policyhub.accounts.audit import Actor
from policyhub.accounts.forms import ApiTokenForm
from policyhub.accounts.permissions import VIEW, requires, signed_in
from policyhub.errors import Conflict
from policyhub.ui import show_once
from policyhub.ui.forms import flash, refusal_into
from policyhub.ui.links import public_url
from policyhub.ui.paging import page_of

PageView = Callable[[HttpRequest], HttpResponse]


@requires(VIEW)
def account(request: HttpRequest) -> HttpResponse:
    factors = {one.type: one for one in Authenticator.objects.filter(user=request.user)}
    codes = (
        factors["recovery_codes"].wrap().get_unused_codes() if "recovery_codes" in factors else []
    )
    context = {
        "totp": factors.get("totp"),
        "codes_left": len(codes),
        "page": page_of(request, signed_in(request).tokens.all()),
    }
    return render(request, "accounts/account.html", context)


def needs_local_password(view: PageView) -> PageView:
    """Guards one of allauth's pages, which mean nothing under single sign-on."""

    @requires(VIEW)
    @functools.wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        if signed_in(request).single_sign_on:
            raise Conflict("Your password and second factor are kept by the sign-in provider.")
        return view(request)

    return guarded


@requires(VIEW)
def back_to_account(request: HttpRequest) -> HttpResponse:
    return redirect("account")


@requires(VIEW)
def new_token(request: HttpRequest) -> HttpResponse:
    owner = signed_in(request)
    form = ApiTokenForm(request.POST or None, owner)
    if form.is_valid():
        with refusal_into(form):
            token, secret = tokens.create(Actor.of(request), owner, **form.cleaned_data)
            shell = f"export POLICYHUB_URL={public_url(request)}\nexport POLICYHUB_TOKEN={secret}"
            return show_once.redirect(
                request, "token-made", token=token, secret=secret, shell=shell
            )
    page = {"title": "New API token", "submit": "Create token", "cancel": reverse("account")}
    return render(request, "ui/form_page.html", {"form": form, "lead": "", **page})


@requires(VIEW)
@never_cache
def show_new_token(request: HttpRequest, key: str) -> HttpResponse:
    return render(request, "accounts/token_created.html", show_once.take(request, key))


@requires(VIEW)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    actor = Actor.of(request)
    token = get_object_or_404(tokens.visible_to(actor), pk=pk)
    with flash(request, f"Revoked {token}."):
        tokens.revoke(actor, token)
    return redirect("account" if token.owner == actor.user else "tokens")
