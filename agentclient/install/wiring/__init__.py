"""How each agent is told to call the gate. An agent is one module here, with a `WIRING`."""

import importlib
import os
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from agentclient.install.formats import Format
from agentclient.install.plan import Entry
from agentclient.machine import Machine
from agentclient.policy.release import OS, Policy, Settings


class Wiring(NamedTuple):
    name: str
    system_files: Mapping[OS, str]
    # Below the home, for an install without root. Empty if the agent has no such file.
    user_file: str
    # Paths that show the agent to be installed. One that starts with ~/ is tried in every home.
    signs: Mapping[OS, Sequence[str]]
    # Takes whether the file is ours to repair, which a user's own file is not.
    format: Callable[[Machine, Settings, bool], Format]
    # Takes the launcher's path as the device spells it.
    entries: Callable[[Policy, str], list[Entry]]

    def found(self, machine: Machine, homes: Iterable[str]) -> bool:
        signs = self.signs[machine.os]
        paths = [machine.local(sign) for sign in signs if sign[0] != "~"]
        paths += [home + sign[1:] for home in homes for sign in signs if sign[0] == "~"]
        return any(map(os.path.lexists, paths))


def wirings() -> list[Wiring]:
    """Cursor's first."""
    names = sorted((module.name for module in pkgutil.iter_modules(__path__)), key="cursor".__ne__)
    return [importlib.import_module(f"{__name__}.{name}").WIRING for name in names]
