from typing import Any

import django_filters

from policyhub.policies.models import Exemption
from policyhub.ui.filters import FilterSet


class ExemptionFilter(FilterSet):
    state = django_filters.ChoiceFilter(
        choices=[(s, s) for s in Exemption.STATES], method="by_state"
    )
    rule = django_filters.CharFilter()
    group = django_filters.CharFilter()

    def by_state(self, rows: Any, name: str, state: str) -> Any:
        return rows.in_state(state)
