"""Routes for a load balancer or an orchestrator."""

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from policyhub.accounts.permissions import public


@public
@require_safe
def alive(request: HttpRequest) -> JsonResponse:
    """Asks nothing of the database, since restarting this process would not mend that."""
    return JsonResponse({"status": "ok"})
