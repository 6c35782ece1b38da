"""The console's sections, and the notices that other apps put above every page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

# One section for each question that a person comes with: its label, its icon, and each of its
# pages as a route's name and a label. A new page joins a section.
SECTIONS: list[tuple[str, str, dict[str, str]]] = [
    # Are we covered?
    ("Overview", "gauge", {"overview": "Coverage", "alerts": "Alerts"}),
    # What may agents do?
    (
        "Policy",
        "shield",
        {"sets": "Policy sets", "try-it": "Try it", "rollouts": "Rollouts", "agents": "Agents"},
    ),
    # What waits for my decision?
    ("Reviews", "check", {"reviews": "Changes", "exemptions": "Exemptions"}),
    # Which machines are there, and how do I add more?
    (
        "Devices",
        "laptop",
        {
            "devices": "Devices",
            "groups": "Groups",
            "inventory": "Inventory",
            "enrollment": "Enrollment",
            "kits": "MDM kits",
        },
    ),
    # What are their agents set up with?
    ("Tools", "box", {"tools": "Tools"}),
    # What happened on them?
    ("Findings", "flag", {"findings": "Findings", "hunts": "Hunts"}),
    # What can I show an auditor?
    ("Audit", "clock", {"audit": "Audit trail", "evidence": "Evidence"}),
    # How is the server set up?
    (
        "Settings",
        "sliders",
        {
            "settings": "Fleet settings",
            "people": "People",
            "keys": "Keys",
            "destinations": "Integrations",
            "api-docs": "API",
        },
    ),
]
# Pages whose address lies under none of those, and the page that each belongs to.
_BELONGS_TO = {
    "/new-set/": "sets",
    "/bundle/": "sets",
    "/backtests/": "sets",
    "/other-hooks/": "tools",
}


@dataclass(frozen=True)
class PageLink:
    url: str
    label: str
    current: bool


@dataclass(frozen=True)
class Section:
    label: str
    icon: str
    pages: list[PageLink]

    @property
    def current(self) -> bool:
        return any(page.current for page in self.pages)


@dataclass(frozen=True)
class Notice:
    text: str
    url: str = ""
    link: str = ""
    tone: str = "warn"


NoticeSource = Callable[[HttpRequest], Iterable[Notice]]
_notice_sources: list[NoticeSource] = []


def notice_source(source: NoticeSource) -> NoticeSource:
    """Register a function that yields notices, from an AppConfig's `ready`.

    It runs for every page, so keep it to one query.
    """
    _notice_sources.append(source)
    return source


def notices(request: HttpRequest) -> list[Notice]:
    return [notice for source in _notice_sources for notice in source(request)]


def sections(path: str) -> list[Section]:
    urls = {name: reverse(name) for _, _, pages in SECTIONS for name in pages}
    owners = {url: name for name, url in urls.items()} | _BELONGS_TO
    above = [url for url in owners if url == path or (url[1:] and path.startswith(url))]
    current = owners[max(above, key=len)] if above else None
    return [
        Section(
            label,
            icon,
            [PageLink(urls[name], text, name == current) for name, text in pages.items()],
        )
        for label, icon, pages in SECTIONS
    ]
