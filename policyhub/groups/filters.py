from policyhub.fleet.models import Group
from policyhub.ui import filters


class GroupFilter(filters.FilterSet):
    q = filters.text("Part of a name.", field_name="name", lookup_expr="icontains")

    class Meta:
        model = Group
        fields: list[str] = []
