"""The pages that start a set, from a template or from a hooks.json."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import AUTHOR, requires
from policyhub.authoring import templates
from policyhub.editor import drafting
from policyhub.editor.forms.new_set import ImportForm, TemplateForm
from policyhub.policies import drafts
from policyhub.ui.forms import refusal_into


@requires(AUTHOR)
def from_template(request: HttpRequest) -> HttpResponse:
    form = TemplateForm(request.POST or None, initial={"template": "starter"})
    if form.is_valid():
        with refusal_into(form):
            made = drafting.start(Actor.of(request), **form.cleaned_data)
            return redirect("editor", made.name)
    offered = [templates.load(name) for name in templates.names()]
    return render(request, "editor/new.html", {"form": form, "templates": offered})


@requires(AUTHOR)
def from_hooks(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusal_into(form):
            imported = form.imported()
            made = drafts.create(Actor.of(request), form.cleaned_data["name"], imported.text)
            for note in imported.notes[:5]:
                messages.warning(request, note)
            if imported.notes[5:]:
                messages.warning(request, "More notes are at the top of the YAML tab.")
            return redirect("editor", made.name)
    return render(request, "editor/import.html", {"form": form})
