"""The forms for hooks, and for the scripts that they run."""

from typing import Any

from agentclient.agents.cursor.config import EVENTS
from policyhub.authoring import data_paths
from policyhub.authoring.format import HOOK
from policyhub.authoring.problems import Path
from policyhub.editor.forms.fields import Argv, Checkboxes, Code, Prose, Script, Select, Value
from policyhub.editor.forms.part import PartForm


class HookForm(PartForm):
    noun = "hook"
    lead = "A program or a script can run in every agent. A command line or a prompt is for Cursor."
    key = "hooks"
    kinds = {"run": "Program", "script": "Script", "command": "Command line", "prompt": "Prompt"}

    @classmethod
    def entries(cls, draft: dict[str, Any]) -> list[Path]:
        events = data_paths.as_map(draft.get("hooks")).items()
        return [("hooks", on, at) for on, it in events for at in range(len(data_paths.as_list(it)))]

    @classmethod
    def part_at(cls, draft: dict[str, Any], path: Path) -> dict[str, Any]:
        return super().part_at(draft, path) | {"event": path[1]}

    def build(self) -> None:
        self.group()
        self.add(("event",), "Event", "", Select(sorted(EVENTS), blank="Choose…"), required=True)
        if self.kind == "run":
            self._add("run", "Program", Argv(), required=True)
            self._add("paths", "Only for files")
            self._add("on_failure", "If it fails", Select(["deny", "ask"], blank="record"))
            missing = Select(["ignore", "deny", "ask"], blank="record")
            self._add("if_missing", "If it is missing", missing)
            self._add("message", "Message", Prose())
        elif self.kind == "script":
            names = Select(data_paths.as_map(self.draft.get("scripts")), blank="Choose…")
            self._add("script", "Script", names, required=True)
            self._add("args", "Arguments", Argv())
            self._add("interpreter", "Interpreter", Argv())
        elif self.kind == "command":
            self._add("command", "Command line", Code(), required=True)
        else:
            self._add("prompt", "Prompt", Prose(), required=True)
            self._add("model", "Model")
        self.group("Options")
        if self.kind in ("run", "script"):
            self._add("agents", "Agents")
        else:
            self.add(
                ("agents",), "Agents", "Tick it if Cursor alone is meant.", Checkboxes(["cursor"])
            )
        self._add("os", "Systems")
        self._add("matcher", "Matcher", Code())
        self._add("timeout", "Timeout")
        self._add("failClosed", "Fail closed")
        self._add("loop_limit", "Loop limit")
        self._add("id", "Name", Code())

    def _add(self, key: str, label: str, control: Value | None = None, **options: bool) -> None:
        self.add((key,), label, HOOK.fields[key], control, **options)

    def store(self, draft: dict[str, Any], part: dict[str, Any]) -> None:
        event = part.pop("event", None)
        entry = {"type": "prompt"} | part if self.kind == "prompt" else part
        if self.path and self.path[1] == event:
            data_paths.put(draft, self.path, entry)
        elif event:
            count = len(data_paths.as_list(data_paths.get(draft, ("hooks", event))))
            data_paths.put(draft, ("hooks", event, count), entry)
            if self.path:
                data_paths.drop(draft, self.path)


class ScriptForm(PartForm):
    noun = "script"
    lead = "It is signed with the set, and speaks Cursor's protocol: JSON in, JSON out."
    key = "scripts"

    @classmethod
    def entries(cls, draft: dict[str, Any]) -> list[Path]:
        return [("scripts", name) for name in data_paths.as_map(draft.get("scripts"))]

    @classmethod
    def part_at(cls, draft: dict[str, Any], path: Path) -> dict[str, Any]:
        return {"name": path[1], "body": data_paths.get(draft, path)}

    def build(self) -> None:
        self.group()
        self.add(("name",), "File name", "Such as notify.sh.", Value(), required=True)
        self.add(("body",), "Text", "", Script(), required=True)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name != self.part.get("name") and ("scripts", name) in self.entries(self.draft):
            self.add_error("name", "The set already has a script of this name.")
        return name

    def store(self, draft: dict[str, Any], part: dict[str, Any]) -> None:
        if "name" not in part:
            return
        data_paths.put(draft, ("scripts", part["name"]), part.get("body") or "")
        if self.path and self.path[1] != part["name"]:
            data_paths.drop(draft, self.path)
            for hook in HookForm.entries(draft):
                if data_paths.get(draft, (*hook, "script")) == self.path[1]:
                    data_paths.put(draft, (*hook, "script"), part["name"])
