"""What an agent's `setup` module declares: where the agent setup goes, and how well it holds.

The declarations are data. The installer writes them, and the server previews them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from agentclient.agents import registry
from agentclient.agents.grades import AgentGrade
from agentclient.agents.obstacles import Obstacle
from agentclient.agents.settings import SettingsSource
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import OS, McpServer

# How a value joins what the file already has under its keys. Each is undone when it is withdrawn.
#   add     Only where there is none. Someone else's stays, and that is reported.
#   force   Replaces another value, which is put back later. For a switch that tightens.
#   append  Its items join a list, or its text follows the text.
#   narrow  A list of what is allowed. Where there is one, only the items on both remain.
Joining: TypeAlias = Literal["add", "force", "append", "narrow"]


class Value(NamedTuple):
    """A value in a JSON or TOML file, which may hold other people's settings too."""

    field: Field
    path: str  # as the device spells it; one that starts with ~/ is written in every home
    keys: tuple[str, ...]
    value: Any
    joining: Joining


class Folder(NamedTuple):
    """A folder that is wholly ours, such as a skill. Someone else's of that name stays."""

    field: Field
    path: str  # as in `Value`
    files: Mapping[str, str]  # each one's path below the folder, with forward slashes, and text


class File(NamedTuple):
    """A text file that is wholly ours. Someone else's of that name stays."""

    field: Field
    path: str  # as in `Value`
    text: str


class Passage(NamedTuple):
    """A marked passage in a Markdown file that may hold other people's text too."""

    field: Field
    path: str  # as in `Value`
    text: str


Edit: TypeAlias = Value | Folder | File | Passage


class Target(NamedTuple):
    """The kind of install that edits are made for."""

    os: OS
    has_root: bool = True  # without it, only paths in the home can be written


class SetupSupport(NamedTuple):
    edits: Callable[[AgentSetup, Target], Iterable[Edit]]
    # For an install with root. Takes the server too where the field is `mcp_servers`.
    grade: Callable[[Field, McpServer | None], AgentGrade]
    # For a machine-wide edit that would hide a developer's own of that name, the same edit in the
    # home. While any home has someone else's there, every home gets that one in its place.
    in_home: Callable[[AgentSetup, Edit], Edit | None] = lambda setup, edit: None
    # What in the system's settings keeps the setup from taking effect. Their kinds are in `LAYOUT`.
    obstacles: Callable[[AgentSetup, Sequence[SettingsSource]], Iterable[Obstacle]] = (
        lambda setup, sources: ()
    )


def support_of(agent: str) -> SetupSupport:
    support: SetupSupport = registry.module(agent, "setup").SETUP
    return support


def skill_folders(setup: AgentSetup, parent: str) -> Iterator[Folder]:
    """A folder below `parent` for each skill."""
    return (Folder("skills", below(parent, name), files) for name, files in setup.skills.items())


def below(folder: str, path: str) -> str:
    """A path below a folder, with the separator that the folder is spelt with."""
    separator = "\\" if "\\" in folder else "/"
    return separator.join([folder, *path.split("/")])
