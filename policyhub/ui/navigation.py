"""The sidebar, and the notices that other apps put above every page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

# Each link is a route's name, a label and an icon.
SECTIONS: dict[str, list[tuple[str, str, str]]] = {
    "": [("overview", "Overview", "gauge")],
    "Policy": [
        ("sets", "Policy sets", "shield"),
        ("try-it", "Try it", "terminal"),
        ("agents", "Agents", "code"),
        ("reviews", "Reviews", "check"),
        ("rollouts", "Rollouts", "steps"),
        ("exemptions", "Exemptions", "ticket"),
    ],
    "Fleet": [
        ("devices", "Devices", "laptop"),
        ("findings", "Findings", "flag"),
        ("foreign-hooks", "Other hooks", "hook"),
        ("groups", "Groups", "layers"),
        ("inventory", "Inventory", "list"),
        ("enrollment", "Enrolment", "plus"),
        ("kits", "MDM kits", "box"),
    ],
    "Assurance": [
        ("alerts", "Alerts", "bell"),
        ("audit", "Audit trail", "clock"),
        ("evidence", "Evidence", "file"),
    ],
    "Server": [
        ("settings", "Settings", "sliders"),
        ("keys", "Keys", "key"),
        ("people", "People", "people"),
        ("destinations", "Integrations", "send"),
        ("api-docs", "API", "code"),
    ],
}


@dataclass(frozen=True)
class Link:
    url: str
    label: str
    icon: str
    current: bool


@dataclass(frozen=True)
class Notice:
    text: str
    url: str = ""
    link: str = ""
    tone: str = "warn"


NoticeSource = Callable[[HttpRequest], Iterable[Notice]]
_notice_sources: list[NoticeSource] = []


def notice_source(source: NoticeSource) -> NoticeSource:
    """Register from an AppConfig's `ready`. It runs for every page, so keep it to one query."""
    _notice_sources.append(source)
    return source


def notices(request: HttpRequest) -> list[Notice]:
    return [notice for source in _notice_sources for notice in source(request)]


def sidebar(path: str) -> list[tuple[str, list[Link]]]:
    urls = {name: _url(name) for links in SECTIONS.values() for name, _, _ in links}
    above = [url for url in urls.values() if url == path or (url[1:] and path.startswith(url))]
    current = max(above, key=len, default=None)
    return [
        (
            title,
            [Link(urls[n], text, icon, urls[n] == current) for n, text, icon in links if urls[n]],
        )
        for title, links in SECTIONS.items()
    ]


def _url(name: str) -> str:
    try:
        return reverse(name)
    except NoReverseMatch:
        return ""
