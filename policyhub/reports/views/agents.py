from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentclient.agents import capabilities
from policyhub.accounts.permissions import VIEW, requires


@requires(VIEW)
def table(request: HttpRequest) -> HttpResponse:
    context = {"points": capabilities.table(), "evidence": capabilities.EVIDENCE}
    return render(request, "reports/agents.html", context)
