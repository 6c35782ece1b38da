"""The Try it page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from policyhub.accounts.permissions import VIEW, requires
from policyhub.editor import setup_preview, try_it
from policyhub.editor.forms.try_it import TryItForm
from policyhub.editor.views.draft import is_live_check
from policyhub.ui.forms import refusal_into


@requires(VIEW)
def page(request: HttpRequest) -> HttpResponse:
    """Shows a verdict and a device's files. It posts only to keep the input out of access logs."""
    form = TryItForm(request.POST if request.method == "POST" else request.GET)
    context: dict[str, Any] = {"form": form, "target": None, "judgement": None}
    if form.is_valid():
        given = form.cleaned_data
        with refusal_into(form):
            groups = [given["groups"]] if given["groups"] else []
            target = try_it.choose_target(
                given["device"], given["os"] or "linux", groups, given["draft"]
            )
            context |= {
                "target": target,
                "files": try_it.files(target, given["remote"]),
                "setup_files": setup_preview.shown(target.policy, target.agents),
                "scripts": try_it.scripts(target.policy),
            }
            if example := form.example():
                agent = given["agent"] or None
                context["judgement"] = try_it.judge(target, example, given["remote"], agent)
    page = "editor/parts/try_result.html" if is_live_check(request) else "editor/try.html"
    return render(request, page, context)
