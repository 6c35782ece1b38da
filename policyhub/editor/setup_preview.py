"""The files that a device would get for its agent setup, by the client's own planner."""

from collections.abc import Collection
from dataclasses import dataclass

from agentclient.agents import registry
from agentclient.install import plan
from agentclient.policy import agent_setup
from agentclient.policy.release import Policy
from policyhub.authoring import setups
from policyhub.policies import diffs


@dataclass(frozen=True)
class ShownFile:
    file: plan.SetupFile
    title: str  # of its agent
    same_as: str  # an earlier file with this text. Every agent gets a copy of each skill.

    @property
    def text(self) -> str:
        return "\n".join(map(diffs.visible, self.file.text.split("\n")))


def files(policy: Policy, agents: Collection[str]) -> list[plan.SetupFile]:
    found = (it for it in plan.setup_files(policy) if it.agent in agents)
    return sorted(found, key=lambda it: registry.NAMES.index(it.agent))


def shown(policy: Policy, agents: Collection[str]) -> list[ShownFile]:
    """The files for a page, on which a skill's text stands once."""
    first: dict[str, str] = {}
    rows = []
    for it in files(policy, agents):
        earlier = first.setdefault(it.text, it.path) if "skills" in it.fields else it.path
        same_as = earlier if it.text and earlier != it.path else ""
        rows.append(ShownFile(it, registry.load(it.agent).TITLE, same_as))
    return rows


def notes(policy: Policy) -> list[str]:
    """What a set of this policy asks for and does not get."""
    return [
        f"The set {it.set} does not get {setups.named(it)} here, since "
        f"{it.by} {'allows only listed servers' if it.unlisted else 'has its own'}."
        for it in agent_setup.merge(policy["sets"]).overruled
    ]
