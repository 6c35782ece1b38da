"""Looking at the agents' own settings: for other people's hooks, and for what stops ours.

The service looks at the system's settings, and a user's helper at those of their home and their
workspaces.
"""

from collections.abc import Iterable, Iterator
from functools import partial

import msgspec

from agentclient.agents import registry, settings
from agentclient.agents.obstacles import COMMON_KINDS, Obstacle
from agentclient.agents.settings import SettingsSource, layout_of
from agentclient.install import foreign_hooks
from agentclient.machine import Machine
from agentclient.policy.messages import ForeignHook, Problem

# The sources from which agents run hooks, by the layer that Other hooks shows.
_HOOK_LAYERS = {
    "server": "server",
    "mdm": "mdm",
    "system": "system",
    "defaults": "system",
    "user": "user",
    "project": "project",
}
_MAX_PATHS = 20
_WHERE = {
    "server": "the server-managed settings",
    "mdm": "the MDM's policy",
    "system": "the system's settings",
    "user": "a user's settings",
    "project": "a repository's settings",
}


class Survey:
    """One agent's settings: the system's, a home's if one is given, and likewise a workspace's."""

    def __init__(self, machine: Machine, agent: str, home: str = "", workspace: str = "") -> None:
        self.agent = agent
        self._layout = layout = layout_of(agent)
        groups = [list(layout.system(machine))]
        read = partial(settings.read, allows_trailing_commas=layout.allows_trailing_commas)
        if home:
            groups.append([read(layer, path) for path, layer in layout.home_files(home).items()])
        if workspace:
            groups.append([read("project", path) for path in layout.project_files(workspace)])
        self.sources = [source for group in groups for source in group]
        self._innermost = groups[-1]

    @property
    def needs_fallback(self) -> bool:
        return self._layout.needs_fallback(self.sources)

    def obstacles(self) -> list[Obstacle]:
        found = self._layout.obstacles(self.sources)
        return [msgspec.structs.replace(each, agent=self.agent) for each in found]

    def foreign_hooks(self) -> list[ForeignHook]:
        """Those of the workspace, or else of the home, or else of the system."""
        return [hook for source in self._innermost for hook in self._hooks_in(source)]

    def _hooks_in(self, source: SettingsSource) -> Iterator[ForeignHook]:
        if layer := _HOOK_LAYERS.get(source.layer):
            yield from foreign_hooks.describe(self.agent, layer, self._layout.hooks(source))
            for name in filter(source.get, self._layout.switches):
                yield foreign_hooks.switch(self.agent, layer, name)


def describe_obstacles(obstacles: Iterable[Obstacle]) -> tuple[list[Problem], list[str]]:
    """The problems, and for this device's eyes only, where each one's cause lies."""
    problems: dict[str, Problem] = {}
    places: dict[str, None] = {}
    for obstacle in obstacles:
        if obstacle.agent not in registry.NAMES:
            continue
        kinds = {**COMMON_KINDS, **layout_of(obstacle.agent).obstacle_kinds}
        if kind := kinds.get(obstacle.kind):
            title = registry.load(obstacle.agent).TITLE
            where = _WHERE.get(obstacle.layer, "its settings")
            detail = kind.detail.format(agent=title, where=where)
            problems[detail] = Problem(
                code=kind.code, detail=detail, failing=kind.failing, agent=obstacle.agent
            )
            places[f"For {title}'s problem `{kind.code}`, see {obstacle.path}"] = None
    return [*problems.values()], [*places][:_MAX_PATHS]
