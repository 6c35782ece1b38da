from typing import Any

from policyhub.authoring import data_paths
from policyhub.authoring.format import ACTIONS, MATCHERS, RULE
from policyhub.authoring.problems import Path
from policyhub.editor.forms.fields import Code, Examples, Lines, Prose, Select
from policyhub.editor.forms.part import PartForm

_LABELS = {
    "args": "Arguments",
    "flags": "Any of these flags",
    "all_flags": "All of these flags",
    "env": "Variables",
    "urls": "Addresses",
    "commands": "Launch lines",
    "in": "Where",
}
_EXAMPLES = {
    "shell": "terraform apply -auto-approve",
    "file": "read: deploy/site.pem",
    "mcp": "{mcp: search, url: https://mcp.example.com/sse}",
    "network": "fetch: https://example.net/",
    "text": "prompt: some text",
    "tool": "tool: WebFetch",
    "subagent": "subagent: explore",
    "session": "model: some-model",
}


class RuleForm(PartForm):
    noun = "rule"
    key = "rules"
    kinds = {
        "shell": "Command",
        "file": "File",
        "network": "Network",
        "mcp": "MCP",
        "text": "Text",
        "tool": "Tool",
        "subagent": "Subagent",
        "session": "Session",
    }

    def build(self) -> None:
        described = RULE.fields
        self.group()
        self.add(("id",), "Name", described["id"], Code(), required=True)
        self.group("Matches", "Every field that you fill in must match.")
        self._matcher((self.kind,))
        count = len(data_paths.as_list(self.part.get("unless")))
        for index in range(count + 1):
            title = "Except" if index < count else "Add an exception"
            about = "It excuses only the command, path or host that it matches."
            self.group(title, about, folded=index == count)
            self._matcher(("unless", index))
        self.group("Then")
        actions = ACTIONS if self.kind == "shell" else ACTIONS[:3]
        self.add(("action",), "Action", "", Select(actions[1:], blank="deny"))
        self.add(("message",), "Message", described["message"], Prose())
        self.add(("severity",), "Severity", described["severity"])
        if self.kind == "shell":
            self.group("Rewrite", "For the action rewrite.", folded=True)
            self.add(("rewrite", "add_flags"), "Flags to add", "", Lines())
            self.add(("rewrite", "remove_flags"), "Flags to remove", "", Lines())
        self.group("Examples", f"They run as you type. One on each line, as {_EXAMPLES[self.kind]}")
        self.add(("examples", "match"), "Must match", "", Examples())
        self.add(("examples", "pass"), "Must pass", "", Examples())

    def _matcher(self, path: Path) -> None:
        for name, described in MATCHERS[self.kind].items():
            label = _LABELS.get(name, name.replace("_", " ").capitalize())
            self.add((*path, name), label, described)

    def edited(self) -> dict[str, Any]:
        rule = super().edited()
        rule = {"id": rule.get("id"), self.kind: data_paths.as_map(rule.get(self.kind))} | rule
        if "unless" in rule and {} in data_paths.as_list(rule["unless"]):
            rule["unless"] = [matcher for matcher in data_paths.as_list(rule["unless"]) if matcher]
        optional = ("id", "unless", "examples", "rewrite")
        return {key: value for key, value in rule.items() if value or key not in optional}
