from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import OPERATE, VIEW, requires
from policyhub.devices.forms import TokenForm
from policyhub.kits import installers, packing
from policyhub.ui import show_once
from policyhub.ui.forms import refusal_into
from policyhub.ui.links import public_url


class KitForm(forms.Form):
    mdm = forms.ChoiceField(
        label="MDM", choices=[(name, kit.label) for name, kit in packing.KITS.items()]
    )
    groups = TokenForm.base_fields["groups"]
    days = TokenForm.base_fields["days"]
    proxy = forms.CharField(
        max_length=500, required=False, help_text="If laptops need one to reach this server."
    )
    ca_file = forms.CharField(
        label="CA file",
        max_length=500,
        required=False,
        help_text="Its path on the laptop. Not needed if the system already trusts your CA.",
    )


class InstallerForm(forms.Form):
    file = forms.FileField(
        label="Package", help_text="A deb, rpm, msi or pkg that “make packages” built."
    )


@requires(VIEW, write=OPERATE)
def kits(request: HttpRequest) -> HttpResponseBase:
    form, server = KitForm(request.POST or None), public_url(request)
    if form.is_valid():
        with refusal_into(form):
            asked = dict(form.cleaned_data)
            names = [group.name for group in asked.pop("groups")]
            config = packing.configure(Actor.of(request), server, group_names=names, **asked)
            return show_once.redirect(request, "kit-download", mdm=asked["mdm"], config=config)
    context = {"form": form, "installers": installers.listed(), "server": server}
    return render(request, "kits/kits.html", context)


@requires(OPERATE)
@never_cache
def download(request: HttpRequest, key: str) -> HttpResponseBase:
    return packing.download(**show_once.peek(request, key))


@requires(OPERATE)
def upload(request: HttpRequest) -> HttpResponseBase:
    form = (
        InstallerForm(request.POST, request.FILES) if request.method == "POST" else InstallerForm()
    )
    if form.is_valid():
        with refusal_into(form):
            installers.upload(Actor.of(request), **form.cleaned_data)
            return redirect("kits")
    context = {
        "title": "Upload an installer",
        "lead": "It will run as root on every laptop. Compare its SHA-256 with your build's.",
        "form": form,
        "submit": "Upload",
        "cancel": reverse("kits"),
    }
    return render(request, "ui/form_page.html", context)
