from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from policyhub.accounts.permissions import VIEW, requires
from policyhub.editor import try_it
from policyhub.editor.forms.try_it import TrialForm
from policyhub.editor.views.draft import is_live_check
from policyhub.ui.forms import refusal_into


@requires(VIEW)
def page(request: HttpRequest) -> HttpResponse:
    """It changes nothing. The form posts so that what people type stays out of access logs."""
    form = TrialForm(request.POST if request.method == "POST" else request.GET)
    context: dict[str, Any] = {"form": form, "target": None, "judgement": None}
    if form.is_valid():
        given = form.cleaned_data
        with refusal_into(form):
            groups = [given["groups"]] if given["groups"] else []
            chosen = try_it.target(given["device"], given["os"] or "linux", groups, given["draft"])
            context |= {
                "target": chosen,
                "files": try_it.files(chosen, given["remote"]),
                "scripts": try_it.scripts(chosen.policy),
            }
            if example := form.example():
                agent = given["agent"] or None
                context["judgement"] = try_it.judge(chosen, example, given["remote"], agent)
    page = "editor/parts/try_result.html" if is_live_check(request) else "editor/try.html"
    return render(request, page, context)
