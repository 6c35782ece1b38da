"""The filter bar above a list."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.http import HttpRequest

from policyhub.ui.filters import FilterSet


@dataclass(frozen=True)
class Menu:
    name: str
    any: str  # the label of no choice
    options: Mapping[str, str]


def filter_bar(
    request: HttpRequest, chosen: FilterSet, menus: list[Menu], default_order: str
) -> dict[str, object]:
    """Return the context of `ui/parts/filter_bar.html`, and note the order for the column heads.

    Parameters that came by a link and have no menu stay in force, as chips that remove them.
    """
    vars(request)["sort"] = chosen.params.get("sort", default_order)
    given = {name: request.GET[name].strip() for name in chosen.params if name in request.GET}
    shown = []
    for menu in menus:
        value = given.pop(menu.name, "")
        unlisted = {value: value} if value and value not in menu.options else {}
        shown.append((menu, value, {**menu.options, **unlisted}))
    search = given.pop("q", "")
    chips = []
    for name, value in given.items():
        without = request.GET.copy()
        without.pop(name)
        without.pop("page", None)
        chips.append((name, value, without.urlencode()))
    return {
        "menus": shown,
        "search": search,
        "chips": chips,
        "is_filtered": bool(chosen.conditions.keys() - {"days"}),
    }
