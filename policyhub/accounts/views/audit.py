import json

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from policyhub.accounts import audit, audit_search
from policyhub.accounts.filters import AuditFilter
from policyhub.accounts.models import AuditEntry
from policyhub.accounts.permissions import VIEW, requires
from policyhub.ui.paging import page_of


@requires(VIEW)
def entries(request: HttpRequest) -> HttpResponseBase:
    chosen = AuditFilter(request.GET, AuditEntry.objects.all())
    if request.GET.get("format") == "csv":
        return audit_search.as_csv(chosen.qs, bom=True, newest_first=True)
    page = page_of(request, chosen.qs)
    rows = [(entry, _summary(entry)) for entry in page]
    context = {"page": page, "rows": rows, "kinds": audit_search.kinds(), "problems": chosen.errors}
    return render(request, "accounts/audit.html", context)


@requires(VIEW)
def entry(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(AuditEntry, pk=pk)
    changes = [
        (name, _text(old, 2), _text(new, 2)) for name, old, new in audit_search.differences(found)
    ]
    context = {"entry": found, "changes": changes, "intact": found.hash == found.computed_hash()}
    return render(request, "accounts/entry.html", context)


@requires(VIEW)
def verify(request: HttpRequest) -> HttpResponse:
    result = audit.verify(request.GET.get("hash", "").strip())
    return render(request, "accounts/verify.html", {"result": result})


def _summary(entry: AuditEntry) -> str:
    return "; ".join(
        f"{name}: {_text(new)}" if old is None else f"{name}: {_text(old)} → {_text(new) or 'none'}"
        for name, old, new in audit_search.differences(entry)
        if old or new
    )


def _text(value: object, indent: int | None = None) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if value is None or isinstance(value, str):
        return (value or "").encode(errors="backslashreplace").decode()
    return json.dumps(value, indent=indent)
