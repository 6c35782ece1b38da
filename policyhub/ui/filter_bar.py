"""The filter bar above a list."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.http import HttpRequest

from policyhub.ui.filters import Params


@dataclass(frozen=True)
class Menu:
    name: str
    any: str  # the label of no choice
    options: Mapping[str, str]


def bar(request: HttpRequest, params: Params, menus: list[Menu], sort: str) -> dict[str, object]:
    """Parameters that came by a link and have no menu stay in force, as chips that remove them."""
    vars(request)["sort"] = params.get("sort", sort)
    chosen = {name: request.GET[name].strip() for name in params if name in request.GET}
    shown = [
        (
            menu,
            value,
            {**menu.options, **({value: value} if value not in {"", *menu.options} else {})},
        )
        for menu in menus
        for value in [chosen.pop(menu.name, "")]
    ]
    search = chosen.pop("q", "")
    chips = []
    for name, value in chosen.items():
        without = request.GET.copy()
        without.pop(name)
        without.pop("page", None)
        chips.append((name, value, without.urlencode()))
    return {
        "menus": shown,
        "search": search,
        "chips": chips,
        "is_filtered": bool(params.keys() - {"sort", "days"}),
    }
