"""How far each rule of a release can be relied on, with each agent."""

from dataclasses import dataclass

from agentclient.agents import grades, registry
from agentclient.policy.release import Release


@dataclass(frozen=True)
class AgentGrade:
    rule: str
    agent: str
    grade: grades.Level
    why: str

    @property
    def title(self) -> str:
        """The agent's name as people know it."""
        return registry.load(self.agent).TITLE


def grade_release(release: Release) -> list[AgentGrade]:
    return [
        AgentGrade(rule["id"], agent, *grades.grade(rule, agent, release["mode"]))
        for rule in release["rules"]
        for agent in registry.NAMES
    ]
