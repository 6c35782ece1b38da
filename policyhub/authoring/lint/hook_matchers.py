"""A hook's `matcher`: a JavaScript regex, tested against something different at each event."""

import re

import re2

from agentclient.agents import counterparts, registry
from agentclient.agents.cursor.config import FIXED_SUBJECTS
from agentclient.agents.cursor.hooks_file import matcher_error
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path, quote

_TOOLS = ("Shell", "Read", "Write", "Delete", "Grep", "Task", "WebFetch")
_OTHER_AGENTS_TOOLS = {
    own: tool for name in registry.NAMES[1:] for own, tool in registry.load(name).TOOLS.items()
}
_TOOL_EVENTS = ("preToolUse", "postToolUse", "postToolUseFailure")
_SHELL_EVENTS = ("beforeShellExecution", "afterShellExecution")
_UNMATCHED_EVENTS = ("sessionStart", "sessionEnd", "preCompact", "workspaceOpen")
_REPAIRS = {
    r"\(\?[a-z]+[):]": "JavaScript has no inline flags. Spell out both cases, as in [Gg]it.",
    r"\(\?P<": "Write (?<name>...), without the P.",
    r"[+*?]\+": "JavaScript has no possessive quantifiers. Drop the second +.",
    r"(^|\|)\*": "This is a regex, not a glob, and it never sees a path. Write .* for any text.",
}
_PATHS_FIX = "Matchers never see a path. Remove it, or use a run entry with paths."


def check(matcher: str, event: str, path: Path, log: ProblemLog) -> None:
    if matcher in ("", "*"):
        return
    if error := matcher_error(matcher):
        fixes = (fix for sign, fix in _REPAIRS.items() if re.search(sign, matcher))
        message = f"JavaScript rejects this matcher ({error}), so Cursor would drop the whole file."
        fix = next(fixes, "Put a backslash before characters that are meant literally.")
        log.error(path, "invalid-matcher", message, fix)
    elif event in _TOOL_EVENTS:
        _tools(matcher, path, log)
    elif event in _SHELL_EVENTS and set(_choices(matcher)) & {"Bash", "Shell"}:
        message = f"Here {quote(matcher)} is tested against the command's text, not a tool's name."
        fix = "Remove the matcher, or match the command, as in `git push`."
        log.warn(path, "matcher-never-matches", f"{message} The hook would be silently off.", fix)
    elif event in FIXED_SUBJECTS and not _may_match(matcher, FIXED_SUBJECTS[event]):
        message = (
            f"At {event} the matcher only sees {FIXED_SUBJECTS[event]}, so the hook never runs."
        )
        fix = _PATHS_FIX if "File" in event else "Remove the matcher."
        log.warn(path, "matcher-never-matches", message, fix)
    elif event in _UNMATCHED_EVENTS:
        message = f"{event} has nothing to test a matcher against."
        log.warn(path, "no-effect", message, "Remove the matcher.")
    elif "MCP" in event and ("mcp__" in matcher or _choices(matcher) == ["Bash"]):
        message = "Here the matcher sees MCP:<tool>, so the hook never runs."
        log.warn(path, "matcher-never-matches", message, "Write MCP: and the tool's name.")


def _tools(matcher: str, path: Path, log: ProblemLog) -> None:
    by_lower = {name.lower(): name for name in _TOOLS}
    by_lower |= {name.lower(): tool for name, tool in _OTHER_AGENTS_TOOLS.items()}
    for choice in _choices(matcher):
        meant = "MCP:" if choice.startswith("mcp__") else by_lower.get(choice.lower())
        if meant and meant not in matcher and not _may_match(matcher, meant):
            message = f"{quote(choice)} matches no Cursor tool, so the hook would be silently off."
            fix = "Write MCP:<tool>." if meant == "MCP:" else f"Write {meant}."
            log.warn(path, "matcher-never-matches", message, fix)
    if re.search(r"\\\.|/", matcher) and not any(_may_match(matcher, tool) for tool in _TOOLS):
        message = "Here the matcher sees the tool's name, and this looks like a path."
        log.warn(path, "matcher-never-matches", message, _PATHS_FIX)


def _choices(matcher: str) -> list[str]:
    return [choice.partition("(")[0] for choice in counterparts.choices(matcher)]


def _may_match(matcher: str, subject: str) -> bool:
    """Whether the matcher could match. RE2 stands in for JavaScript; what it lacks may match."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.search(matcher, subject, options) is not None
    except re2.error:
        return True
