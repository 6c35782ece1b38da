import django_filters
from django.db.models import Q, QuerySet

from policyhub.accounts.models import AuditEntry
from policyhub.ui.filters import FilterSet


class AuditFilter(FilterSet):
    q = django_filters.CharFilter(method="search", help_text="In the actor, action or target.")
    kind = django_filters.CharFilter(method="of_kind", help_text="An action's part before the dot.")
    since = django_filters.DateFilter("time", lookup_expr="date__gte", help_text="First day, UTC.")
    until = django_filters.DateFilter("time", lookup_expr="date__lte", help_text="Last day, UTC.")

    class Meta:
        model = AuditEntry
        fields = ["actor", "action", "target_type", "target_id"]

    def search(self, rows: QuerySet[AuditEntry], _: str, words: str) -> QuerySet[AuditEntry]:
        return rows.filter(
            Q(actor__icontains=words) | Q(action__icontains=words) | Q(target__icontains=words)
        )

    def of_kind(self, rows: QuerySet[AuditEntry], _: str, kind: str) -> QuerySet[AuditEntry]:
        return rows.filter(action__startswith=f"{kind}.")
