"""What an agent's `setup` module declares: where the agent setup goes, and how well it holds.

The declarations are data. The installer writes them, and the server previews them.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from agentclient.agents import registry
from agentclient.agents.grades import AgentGrade
from agentclient.agents.obstacles import Obstacle
from agentclient.agents.settings import SettingsSource
from agentclient.hook_files.values import Joining as Joining
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import OS, McpServer

_DEVICE = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE
)
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff\\/:*?"<>|]')
_MAX_NAME_BYTES = 255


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


def skill_fault(name: str, files: Iterable[str]) -> str:
    """Why a skill's name or file names cannot stay in its folder on every system. Empty if fine."""
    if not _is_plain(name):
        return f"{name!r} cannot be a folder's name on every system"
    seen: dict[str, str] = {}
    for path in files:
        if not all(map(_is_plain, path.split("/"))):
            return f"{path!r} is not a path inside the skill's folder on every system"
        if (other := seen.setdefault(unicodedata.normalize("NFC", path).casefold(), path)) != path:
            return f"{other!r} and {path!r} are one file on macOS and Windows"
    for folded, path in seen.items():
        while folded := folded.rpartition("/")[0]:
            if folded in seen:
                return f"{seen[folded]!r} is a file, and also a folder of {path!r}"
    return ""


def _is_plain(name: str) -> bool:
    if not name or name[-1] in ". " or _FORBIDDEN.search(name) or _DEVICE.fullmatch(name):
        return False
    return len(name.encode()) <= _MAX_NAME_BYTES


def below(folder: str, path: str) -> str:
    """A path below a folder, with the separator that the folder is spelt with."""
    separator = "\\" if "\\" in folder else "/"
    return separator.join([folder, *path.split("/")])
