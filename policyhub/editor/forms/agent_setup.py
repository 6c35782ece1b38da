"""The forms for a set's agent settings, MCP servers and skills."""

from itertools import count, takewhile
from typing import Any

from policyhub.authoring import data_paths, skills
from policyhub.authoring.grading import setup_id
from policyhub.authoring.problems import Path
from policyhub.authoring.setup_format import AGENT_SETTINGS, MCP_SERVER
from policyhub.authoring.skills import MAIN_FILE
from policyhub.editor.forms.fields import Argv, Code, Forbidding, Script, Value, as_text
from policyhub.editor.forms.part import PartForm


class AgentSettingsForm(PartForm):
    noun = "agent settings"
    lead = "They go into each agent's own settings. A lower layer can only tighten them."
    owns = ("agent_settings",)

    @classmethod
    def part_at(cls, draft: dict[str, Any], path: Path) -> dict[str, Any]:
        return data_paths.as_map(draft.get("agent_settings"))

    def build(self) -> None:
        described = AGENT_SETTINGS.fields
        self.group()
        about = "No --yolo, --dangerously-skip-permissions and the like."
        self.add(("bypass_permissions",), "Forbid skipping prompts", about, Forbidding())
        key = "only_listed_mcp_servers"
        about = "Those that sets at this layer or above list. All others are blocked."
        self.add((key,), "Allow only listed MCP servers", (described[key][0], about))
        self.group("Company sign-in", "Where sets differ, the highest layer's values win.")
        self.add(("claude_organization",), "Claude organization", described["claude_organization"])
        self.add(("codex_workspaces",), "Codex workspaces", described["codex_workspaces"])

    def graded_as(self, set_name: str) -> list[str]:
        return [setup_id(set_name, "agent_settings", key) for key in AGENT_SETTINGS.fields]

    def store(self, draft: dict[str, Any], part: dict[str, Any]) -> None:
        super().store(draft, {"agent_settings": part} if part else {})


class _NamedEntryForm(PartForm):
    """Edits one entry of a map whose keys are the entries' names."""

    @classmethod
    def entries(cls, draft: dict[str, Any]) -> list[Path]:
        return [(cls.key, name) for name in data_paths.as_map(draft.get(cls.key))]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name != self.part.get("name") and (self.key, name) in self.entries(self.draft):
            self.add_error("name", f"The set already has a {self.noun} of this name.")
        return name

    def graded_as(self, set_name: str) -> list[str]:
        return [setup_id(set_name, self.key, as_text(self.current("name")))]

    def put(self, draft: dict[str, Any], name: str, value: dict[str, Any]) -> None:
        """Stores the entry in the place that it had."""
        old = self.path[1] if self.path else name
        entries = data_paths.as_map(draft.get(self.key))
        # Changed in place, so that its comments follow it even if nothing of it stays the same.
        entry = data_paths.as_map(entries.get(str(old)))
        entry.clear()
        entry.update(value)
        draft[self.key] = {name if key == old else key: it for key, it in entries.items()}
        draft[self.key][name] = entry


class McpServerForm(_NamedEntryForm):
    noun = "server"
    lead = "Each agent gets this MCP server beside the developer's own. It cannot hold a secret."
    key = "mcp_servers"
    kinds = {"url": "Remote", "command": "Local"}

    @classmethod
    def part_at(cls, draft: dict[str, Any], path: Path) -> dict[str, Any]:
        return super().part_at(draft, path) | {"name": path[1]}

    def build(self) -> None:
        described = MCP_SERVER.fields
        self.group()
        about = "Such as tickets. Agents put it before the names of its tools."
        self.add(("name",), "Name", about, Value(), required=True)
        if self.kind == "url":
            self.add(("url",), "Address", described["url"], Value(), required=True)
        else:
            self.add(("command",), "Program", described["command"], Value(), required=True)
            about = "Pin what npx or uvx fetches, as in name@1.2.3."
            self.add(("args",), "Arguments", about, Argv())

    def store(self, draft: dict[str, Any], part: dict[str, Any]) -> None:
        if name := part.pop("name", None):
            self.put(draft, name, part)


class SkillForm(_NamedEntryForm):
    noun = "skill"
    lead = "Instructions and files that an agent loads when a task calls for them."
    key = "skills"

    @classmethod
    def part_at(cls, draft: dict[str, Any], path: Path) -> dict[str, Any]:
        files = super().part_at(draft, path)
        others = [{"path": name, "text": it} for name, it in files.items() if name != MAIN_FILE]
        return {"name": path[1], "text": files.get(MAIN_FILE), "files": others}

    def build(self) -> None:
        self.group()
        self.add(("name",), "Name", "Such as release-notes.", Value(), required=True)
        about = "Start it with its name and description, between two lines of ---."
        self.add(("text",), MAIN_FILE, about, Script(), required=True)
        self.fields["text"].widget.attrs["placeholder"] = (
            "---\nname: release-notes\ndescription: What it does, and when to use it.\n---\n\n"
            "The instructions."
        )
        stored = self.part.get("files", [])
        # The page that was sent may be from before someone removed a file.
        sent = takewhile(lambda at: f"files-{at}-path" in self.data, count())
        self._slots = max(len(stored) + 1, min(len(list(sent)), 2 * skills.MAX_FILES))
        for at in range(self._slots):
            is_stored = at < len(stored)
            self.group(stored[at]["path"] if is_stored else "Add a file", folded=True)
            about = (
                "Empty it, and the text, to remove the file."
                if is_stored
                else "Such as scripts/check.py."
            )
            for key, label, words, control in (
                ("path", "Path", about, Code()),
                ("text", "Text", "", Script()),
            ):
                control.unfolds = not is_stored
                self.add(("files", at, key), label, words, control)

    def clean(self) -> None:
        paths = {MAIN_FILE}
        for at in range(self._slots):
            path, text = self._typed(at)
            if path in paths:
                self.add_error(f"files-{at}-path", "The skill already has a file of this name.")
            elif text and not path:
                self.add_error(f"files-{at}-path", "Give the file's path, or empty its text too.")
            paths |= {path} - {""}

    def _typed(self, at: int) -> tuple[str, str]:
        path, text = (self.cleaned_data.get(f"files-{at}-{key}") or "" for key in ("path", "text"))
        return path.strip(), text

    def write(self, draft: dict[str, Any]) -> None:
        typed = [
            (MAIN_FILE, self.cleaned_data.get("text") or ""),
            *map(self._typed, range(self._slots)),
        ]
        stored = data_paths.as_map(data_paths.get(draft, self.path)) if self.path else {}
        files = {path: _as_stored(text, stored.get(path)) for path, text in typed if path}
        if name := self.cleaned_data.get("name"):
            self.put(draft, name, files)


def _as_stored(typed: str, stored: Any) -> Any:
    """The stored text if the typed one only differs as a browser and the form make it."""
    sent = as_text(stored).replace("\r\n", "\n").replace("\r", "\n")
    return stored if stored is not None and sent.rstrip() == typed.rstrip() else typed
