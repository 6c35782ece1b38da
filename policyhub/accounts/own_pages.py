"""The signed-in person's own account."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from policyhub.accounts.permissions import VIEW, requires


@requires(VIEW)
def account(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/account.html")
