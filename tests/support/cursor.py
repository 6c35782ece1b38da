"""A stand-in for Cursor's hook runner, which cannot be run without Cursor's cloud.

It shares no code with the product, and keeps Cursor's sharp edges: one bad item voids a file,
comments are stripped even inside strings, and the system file is read only at start-up.
"""

import json
import re
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

PERMISSION_EVENTS = {
    "preToolUse",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeTabFileRead",
    "subagentStart",
}
BLOCKING_EVENTS = PERMISSION_EVENTS | {"beforeSubmitPrompt"}
FIXED_SUBJECTS = {
    "beforeReadFile": "Read",
    "beforeTabFileRead": "TabRead",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "afterFileEdit": "Write",
    "afterTabFileEdit": "TabWrite",
    "stop": "Stop",
    "afterAgentResponse": "AgentResponse",
    "afterAgentThought": "AgentThought",
}
SUBJECT_FIELDS = {
    "preToolUse": "tool_name",
    "postToolUse": "tool_name",
    "postToolUseFailure": "tool_name",
    "beforeShellExecution": "command",
    "afterShellExecution": "command",
    "beforeMCPExecution": "tool_name",
    "afterMCPExecution": "tool_name",
    "subagentStart": "subagent_type",
    "subagentStop": "subagent_type",
}
UNMATCHED_EVENTS = {"sessionStart", "sessionEnd", "preCompact", "workspaceOpen"}
EVENTS = {*FIXED_SUBJECTS, *SUBJECT_FIELDS, *UNMATCHED_EVENTS}
STRICTNESS = ["allow", "ask", "deny"]


class Void(Exception):
    """Why Cursor would silently drop a whole file."""


def load(path):
    """A file's entries by event."""
    try:
        text = Path(path).read_bytes().decode()
        document = json.loads(re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL))
    except ValueError as error:
        raise Void(f"not JSON: {error}") from None
    if not isinstance(document, dict) or type(document.get("version")) is not int:
        raise Void("no version")
    hooks = document.get("hooks")
    if not isinstance(hooks, dict):
        raise Void("no hooks")
    for event, entries in hooks.items():
        if event not in EVENTS or not isinstance(entries, list):
            raise Void(f"bad event {event}")
        for entry in entries:
            _check_entry(entry)
    return hooks


def _check_entry(entry):
    if not isinstance(entry, dict):
        raise Void("an entry is no object")
    if not isinstance(entry.get("prompt" if entry.get("type") == "prompt" else "command"), str):
        raise Void("an entry has nothing to run")
    timeout = entry.get("timeout", 60)
    if type(timeout) not in (int, float) or timeout <= 0:
        raise Void("bad timeout")
    if not isinstance(entry.get("failClosed", False), bool):
        raise Void("bad failClosed")
    matcher = entry.get("matcher", "")
    if not isinstance(matcher, str) or re.search(r"\(\?[iP]|(?<!\\)[+*]\+", matcher):
        raise Void("a matcher is not JavaScript")
    try:
        re.compile("" if matcher == "*" else matcher.replace("(?<", "(?P<").replace("P<!", "<!"))
    except re.error:
        raise Void("a matcher does not compile") from None


@dataclass
class Outcome:
    permission: str = "allow"
    message: str = ""  # what the model is shown
    fields: dict = field(default_factory=dict)  # such as updated_input or additional_context
    ran: list = field(default_factory=list)  # (layer, entry)


class Cursor:
    def __init__(self, system_file, home, workspaces=(), *, here_document=False):
        self.system_file = Path(system_file)
        self.home = Path(home)
        self.workspaces = [Path(folder) for folder in workspaces]
        self.here_document = here_document
        self.conversation = str(uuid.uuid4())
        self.system_hooks = self._load(self.system_file)

    @staticmethod
    def _load(path):
        try:
            return load(path)
        except (Void, OSError):
            return {}

    def _layers(self):
        """Each layer's name, hooks and working directory, highest first."""
        yield "enterprise", self.system_hooks, self.system_file.parent
        for root in self.workspaces:
            file = root / ".cursor" / "hooks.json"
            if not (file.is_symlink() or file.parent.is_symlink()):
                yield "project", self._load(file), root
        yield "user", self._load(self.home / ".cursor" / "hooks.json"), self.home / ".cursor"

    def fire(self, event, **own):
        """Run every matching hook of every layer at once, and merge their answers."""
        payload = {
            "conversation_id": self.conversation,
            "generation_id": self.conversation,
            "model": "default",
            "hook_event_name": event,
            "cursor_version": "3.30.14",
            "workspace_roots": [str(root) for root in self.workspaces],
            "user_email": "dev@example.invalid",
            "transcript_path": None,
        } | own
        jobs = [
            (layer, entry, folder)
            for layer, hooks, folder in self._layers()
            for entry in hooks.get(event, [])
            if entry.get("type") != "prompt" and _matches(entry, event, payload)
        ]
        with ThreadPoolExecutor() as pool:
            answers = list(pool.map(lambda job: self._run(*job[1:], payload), jobs))
        return _merge(event, answers, ran=[job[:2] for job in jobs])

    def _run(self, entry, folder, payload):
        command, stdin = entry["command"], json.dumps(payload)
        if self.here_document:
            command, stdin = f"{command} <<'CURSOR_HOOK_EOF'\n{stdin}\nCURSOR_HOOK_EOF", ""
        failed = {"permission": "deny"} if entry.get("failClosed") else {}
        try:
            done = subprocess.run(
                ["/bin/sh", "-c", command],
                input=stdin.encode(),
                capture_output=True,
                # Cursor outlives the folder of a file that it still holds.
                cwd=folder if folder.is_dir() else self.home,
                env={"HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin"},
                timeout=entry.get("timeout", 60),
            )
        except subprocess.TimeoutExpired:
            return failed
        if done.returncode == 2:
            return {"permission": "deny", "user_message": done.stderr.decode()}
        if done.returncode != 0 or not done.stdout.strip():
            return failed
        try:
            return dict(json.loads(done.stdout))
        except (ValueError, TypeError):
            return {"permission": "deny"} if payload["hook_event_name"] in PERMISSION_EVENTS else {}

    def shell(self, command, cwd=""):
        """Ask leave for a shell command, through both of its events. It is never executed."""
        call = str(uuid.uuid4())
        tool_input = {"command": command, "cwd": str(cwd)}
        first = self.fire("preToolUse", tool_name="Shell", tool_input=tool_input, tool_use_id=call)
        if first.permission == "deny":
            return first
        command = first.fields.get("updated_input", tool_input)["command"]
        second = self.fire("beforeShellExecution", command=command, cwd=str(cwd), tool_use_id=call)
        second.fields = first.fields | second.fields
        second.ran = first.ran + second.ran
        return second

    def tool(self, name, **tool_input):
        call = str(uuid.uuid4())
        return self.fire("preToolUse", tool_name=name, tool_input=tool_input, tool_use_id=call)


def _matches(entry, event, payload):
    matcher = entry.get("matcher", "")
    if matcher in ("", "*") or event in UNMATCHED_EVENTS:
        return True
    subject = FIXED_SUBJECTS.get(event) or payload.get(SUBJECT_FIELDS[event], "")
    return bool(re.search(matcher, f"MCP:{subject}" if "MCP" in event else subject))


def _merge(event, answers, ran):
    outcome = Outcome(ran=ran)
    for answer in answers:
        permission = "deny" if answer.get("continue") is False else answer.get("permission")
        if permission == "ask" and event not in ("beforeShellExecution", "beforeMCPExecution"):
            permission = "deny" if event == "subagentStart" else "allow"
        if event in BLOCKING_EVENTS and permission in STRICTNESS:
            outcome.permission = max(outcome.permission, permission, key=STRICTNESS.index)
        # Later answers come from lower layers, and win.
        outcome.fields |= answer
    outcome.message = "\n".join(filter(None, (answer.get("user_message") for answer in answers)))
    return outcome
