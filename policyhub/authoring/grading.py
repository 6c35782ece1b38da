"""How far each rule of a release, and each part of its agent setup, holds in each agent."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, cast

from agentclient.agents import grades, registry
from agentclient.agents.setup import support_of
from agentclient.policy.agent_setup import Field
from agentclient.policy.release import McpServer, Release
from policyhub.authoring import skills


@dataclass(frozen=True)
class AgentGrade:
    rule: str  # a rule's or a context's id, or one such as base/mcp_servers:tickets
    agent: str
    grade: grades.Level
    why: str

    @property
    def title(self) -> str:
        """The agent's name as people know it."""
        return registry.load(self.agent).TITLE

    @property
    def name(self) -> str:
        """What is graded, without its set and the field that it is under."""
        return self.rule.partition("/")[2].rpartition(":")[2]


class GradedAlike(NamedTuple):
    """Parts of an agent setup that have the same grades, for the same reasons."""

    names: list[str]
    grades: list[AgentGrade]  # the first one's


class _Part(NamedTuple):
    id: str
    field: Field
    server: McpServer | None = None
    doubt: str = ""  # why it may fail even where the agent has a place for it


def grade_release(release: Release) -> list[AgentGrade]:
    return grade_setup(release) + [
        AgentGrade(rule["id"], agent, *grades.grade(rule, agent, release["mode"]))
        for rule in release["rules"]
        for agent in registry.NAMES
    ]


def grade_setup(release: Release) -> list[AgentGrade]:
    return [
        AgentGrade(part.id, agent, *_grade(part, agent, release["mode"]))
        for part in _parts(release)
        for agent in registry.NAMES
    ]


def setup_table(release: Release) -> list[GradedAlike]:
    """The grades of the release's agent setup, as the rows of a table."""
    rows: dict[object, GradedAlike] = {}
    for graded, of_one in groupby(grade_setup(release), key=lambda it: it.rule):
        found = list(of_one)
        row = rows.setdefault(tuple((it.grade, it.why) for it in found), GradedAlike([], found))
        row.names.append(graded.partition("/")[2])
    return list(rows.values())


def setup_id(set_name: str, key: str, name: str) -> str:
    """What a setting, server or skill is graded as. No rule's id has a colon."""
    return f"{set_name}/{key}:{name}"


def _parts(release: Release) -> Iterator[_Part]:
    own = release["name"]
    for name in release.get("agent_settings", {}):
        yield _Part(setup_id(own, "agent_settings", name), cast(Field, name))
    for name, server in release.get("mcp_servers", {}).items():
        yield _Part(setup_id(own, "mcp_servers", name), "mcp_servers", server)
    for name, files in release.get("skills", {}).items():
        is_described = all(
            skills.stated(files[skills.MAIN_FILE], it) for it in ("name", "description")
        )
        doubt = "" if is_described else "Without a name and a description, it may be skipped."
        yield _Part(setup_id(own, "skills", name), "skills", doubt=doubt)
    yield from (_Part(it["id"], "always") for it in release["context"] if it["at"] == "always")


def _grade(part: _Part, agent: str, mode: str) -> grades.AgentGrade:
    if mode == "monitor":
        return grades.AgentGrade("none", "The set is in monitor mode, so this is not written.")
    grade = support_of(agent).grade(part.field, part.server)
    if part.doubt and grade.level != "none":
        return grades.AgentGrade("best-effort", part.doubt)
    return grade
