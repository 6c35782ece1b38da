"""Cursor's hooks.json: where it is, and what it may hold. The gate imports these constants."""

SYSTEM_FILES = {
    "linux": "/etc/cursor/hooks.json",
    "macos": "/Library/Application Support/Cursor/hooks.json",
    "windows": r"C:\ProgramData\Cursor\hooks.json",
}

PERMISSION_EVENTS = (
    "preToolUse",
    "beforeShellExecution",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeTabFileRead",
    "subagentStart",
)
BLOCKING_EVENTS = (*PERMISSION_EVENTS, "beforeSubmitPrompt")
GATE_EVENTS = (*BLOCKING_EVENTS, "sessionStart", "postToolUse", "postToolUseFailure", "stop")
STOP_EVENTS = ("stop", "subagentStop")
EVENTS = (
    *GATE_EVENTS,
    "afterShellExecution",
    "afterMCPExecution",
    "afterFileEdit",
    "afterTabFileEdit",
    "subagentStop",
    "afterAgentResponse",
    "afterAgentThought",
    "sessionEnd",
    "preCompact",
    "workspaceOpen",
)
ENTRY_KEYS = (
    "command",
    "type",
    "prompt",
    "model",
    "timeout",
    "matcher",
    "failClosed",
    "loop_limit",
)
DEFAULT_TIMEOUT = 60
DEFAULT_LOOP_LIMIT = 5
# The events at which a matcher is always tested against the same word.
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
