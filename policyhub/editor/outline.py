"""A draft's parts in a few words each, with the problems and grades that belong to them."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from agentclient.agents.grades import LEVELS
from policyhub.authoring import CheckReport, Problem, data_paths, packs, skills
from policyhub.authoring.compiler import context_id
from policyhub.authoring.grading import AgentGrade, setup_id
from policyhub.authoring.problems import format_path
from policyhub.editor.forms import SECTIONS
from policyhub.editor.forms.fields import as_text
from policyhub.policies import pack_versions

_ENTRY = re.compile(
    r"(rules|context)\[\d+\]|hooks\.[^\[]*(\[\d+\])?|scripts\..*|packs|supervise"
    r"|(?:agent_settings|mcp_servers|skills)\.[^.]*"
)


@dataclass(frozen=True)
class OutlineRow:
    url: str
    title: str
    kind: str
    summary: str
    part: dict[str, Any]
    problems: list[Problem]
    grades: list[AgentGrade]

    @property
    def agents(self) -> str:
        """The agents that a hook is for."""
        return summarise(self.part.get("agents")) or "cursor"

    @property
    def grade_summary(self) -> list[tuple[str, str]]:
        """Each grade that it has, with the agents in which: by name, unless they are many."""
        titles = {level: [it.title for it in self.grades if it.grade == level] for level in LEVELS}
        return [
            (f"{level} in {_few(agents, len(self.grades))}", ", ".join(agents))
            for level, agents in titles.items()
            if agents
        ]


def _few(titles: list[str], of: int) -> str:
    if len(titles) == of:
        return "every agent"
    return titles[0] if len(titles) == 1 else f"{len(titles)} agents"


def summarise(value: Any) -> str:
    """A value of a draft in a few words."""
    if isinstance(value, dict):
        return "; ".join(f"{key}: {summarise(item)}" for key, item in value.items())
    return ", ".join(map(summarise, value)) if isinstance(value, list) else as_text(value)


def entry_of(problem: Problem) -> str:
    """The spelt path of the part that a problem is in; empty for the set's details."""
    found = _ENTRY.match(problem.field)
    if found and found[0].startswith("hooks") and not found[2]:
        return f"{found[0]}[0]"  # a problem of the event shows on its first entry
    return found[0] if found else ""


def grade_counts(grades: list[AgentGrade]) -> list[tuple[str, str, list[tuple[str, int]]]]:
    """Each agent's name and title, and how many rules have each grade there."""
    counts = Counter((grade.agent, grade.grade) for grade in grades)
    return [
        (agent, title, [(it, counts[agent, it]) for it in LEVELS if counts[agent, it]])
        for agent, title in {grade.agent: grade.title for grade in grades}.items()
    ]


class Outline:
    def __init__(self, name: str, draft: dict[str, Any], report: CheckReport) -> None:
        self.name = name
        self.draft = draft
        self._versions = {choice.name: choice.version for choice in report.packs}
        self._problems: dict[str, list[Problem]] = {}
        self._grades: dict[str, list[AgentGrade]] = {}
        for problem in report.problems:
            self._problems.setdefault(entry_of(problem), []).append(problem)
        for grade in report.grades:
            self._grades.setdefault(grade.rule, []).append(grade)

    def rows(self, section: str) -> list[OutlineRow]:
        form, rows = SECTIONS[section], []
        prefix = reverse("editor-part", args=[self.name, section])
        for number, path in enumerate(form.entries(self.draft), 1):
            part = form.part_at(self.draft, path)
            kind = next((kind for kind in form.kinds if kind in part), "")
            title, summary = _describe(section, part, kind)
            problems = self._problems.get(format_path(path), [])
            grades = self._grades.get(self._graded_as(form.key, number, title, part), [])
            label = form.kinds.get(kind, "")
            rows.append(
                OutlineRow(f"{prefix}{number}/", title, label, summary, part, problems, grades)
            )
        return rows

    def _graded_as(self, key: str, number: int, title: str, part: dict[str, Any]) -> str:
        if key == "context":
            return context_id(self.name, number, part)
        return f"{self.name}/{title}" if key == "rules" else setup_id(self.name, key, title)

    def agent_settings(self) -> list[OutlineRow]:
        url = reverse("editor-part", args=[self.name, "agent-settings"])
        return [
            OutlineRow(
                url,
                key,
                "",
                summarise(value),
                {},
                self._problems.get(format_path(("agent_settings", key)), []),
                self._grades.get(setup_id(self.name, "agent_settings", key), []),
            )
            for key, value in SECTIONS["agent-settings"].part_at(self.draft, ()).items()
        ]

    def packs(self) -> list[tuple[packs.Pack, str]]:
        """The packs in use, each with its options in words."""
        uses = SECTIONS["packs"].part_at(self.draft, ())
        return [
            (
                packs.load(name, self._versions.get(name)),
                summarise({k: v for k, v in use.items() if k not in ("name", "on", "version")}),
            )
            for name, use in uses.items()
            if name in packs.names()
        ]

    def older_packs(self) -> list[pack_versions.PackInUse]:
        return pack_versions.outdated(self._versions)

    def facts(self) -> list[tuple[str, str]]:
        def limited(everything: str, key: str) -> str:
            only, but = summarise(self.draft.get(key)), summarise(self.draft.get(f"except_{key}"))
            return (only or everything) + (f", except {but}" if but else "")

        return [
            ("Layer", summarise(self.draft.get("layer"))),
            ("Mode", summarise(self.draft.get("mode", "enforce"))),
            ("Groups", limited("All", "groups")),
            ("Systems", limited("All", "os")),
            ("Repositories", limited("All", "repos")),
            ("Contact", summarise(self.draft.get("contact")) or "None"),
        ]

    def supervision(self) -> str:
        return summarise(SECTIONS["supervision"].part_at(self.draft, ()))


def _describe(section: str, part: dict[str, Any], kind: str) -> tuple[str, str]:
    if section == "rules":
        unless = f" unless {summarise(part['unless'])}" if part.get("unless") else ""
        return as_text(part.get("id")), (summarise(part.get(kind)) or "anything") + unless
    if section == "context":
        at = as_text(part.get("at"))
        return "Always" if at == "always" else f"At {at}", as_text(part.get("text"))
    if section == "hooks":
        return part["event"], " ".join(map(as_text, data_paths.as_list(part.get(kind))))
    if section == "mcp-servers":
        words = [part.get(kind), *data_paths.as_list(part.get("args"))]
        return part["name"], " ".join(map(as_text, words))
    if section == "skills":
        files = len(part["files"]) + 1
        description = skills.stated(as_text(part["text"]), "description")
        return part["name"], f"{files} file{'s' * (files != 1)}. {description}"
    lines = len(as_text(part["body"]).splitlines())
    return part["name"], f"{lines:,} line{'s' * (lines != 1)}"
