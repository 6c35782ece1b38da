"""The payloads that Cursor would have sent for another agent's call."""

from __future__ import annotations

from agentclient import lightjson
from agentclient.agents import mcp_servers, registry
from agentclient.agents.counterparts import MCP, NARROW, TOOL_EVENTS
from agentclient.agents.cursor import protocol as cursor
from agentclient.agents.cursor.config import FIXED_SUBJECTS
from agentclient.agents.patches import PatchedFile
from agentclient.agents.protocol import count, items, mapping, text
from agentclient.engine.action import type_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from agentclient.agents.protocol import Call, Quirks
    from agentclient.engine.action import File
    from agentclient.engine.disk import DiskPlace

    Fields = dict[str, Any]
    Read = Callable[[str], str]

# Cursor's spellings of its own subagents, by `type_key`: in a subagent's events, then in a tool's.
_SUBAGENTS = {"generalpurpose": ("general-purpose", "generalPurpose"), "explore": ("explore",)}
_REPLACING_ALL = ("replace_all", "replaceAll", "allow_multiple")


def for_event(event: str, call: Call, place: DiskPlace, read: Read) -> Iterator[Fields]:
    """Cursor's payloads for this call, one for each file of a patch.

    There are none if the call is no case of this event.
    `read` gives a file's text, which Cursor sends and the others do not.
    """
    payload = call.payload
    common = {
        "hook_event_name": event,
        "policyhub_agent": call.agent,
        "conversation_id": call.conversation,
        "session_id": call.conversation,
        "generation_id": call.turn,
        "model": text(payload, "model"),
        "cursor_version": "",
        "workspace_roots": place.roots,
        "user_email": None,
        "transcript_path": text(payload, "transcript_path") or None,
    }
    wider, wanted = NARROW.get(event, ((event,), ""))
    if wider[0] not in TOOL_EVENTS:
        yield common | _without_tool(event, call)
        return
    done = "postToolUseFailure" if call.failed else "postToolUse"
    if {"before": "preToolUse", "after": done}.get(call.point.moment) not in wider:
        return
    for name, given in _tools(call, place, read):
        if not wanted or name == wanted or (wanted == MCP and name.startswith(MCP)):
            own = _with_tool(event, call, place, name, given)
            if event == "beforeReadFile":
                own["content"] = read(own["file_path"])
            yield common | {"tool_use_id": call.call_id} | own


def subjects(payload: Fields) -> list[str] | None:
    """What Cursor tests a matcher against, in each spelling. None where it tests none."""
    event = payload["hook_event_name"]
    if event in FIXED_SUBJECTS:
        return [FIXED_SUBJECTS[event]]
    if "Shell" in event:
        return [payload["command"]]
    if event.startswith("subagent"):
        return [*_spellings(payload["subagent_type"])]
    if "tool_name" not in payload:
        return None
    name = MCP * ("MCP" in event) + payload["tool_name"]
    is_respelt = name.startswith(MCP) and _quirks(payload["policyhub_agent"]).mcp_names_lose_hyphens
    aliases = [alias for alias, main in cursor.TOOLS.items() if main == name]
    return [name, name.replace("_", "-")] if is_respelt else [name, *aliases]


def _spellings(subagent: str) -> tuple[str, ...]:
    """Cursor's spellings of a subagent's type, whichever agent's name for it this is."""
    key = type_key(subagent)
    tables = (_quirks(agent).subagent_types for agent in registry.NAMES)
    in_cursor = next((table[key] for table in tables if key in table), subagent)
    return _SUBAGENTS.get(type_key(in_cursor), (in_cursor,))


def _quirks(agent: str) -> Quirks:
    return registry.load(agent).QUIRKS


def _tools(call: Call, place: DiskPlace, read: Read) -> Iterator[tuple[str, Fields]]:
    """The name and the input of each of Cursor's tools that it would take to do the same."""
    action, given = call.action, mapping(call.payload, "tool_input")
    name = action.tools[-1]
    if action.command is not None:
        yield "Shell", {"command": action.command, "cwd": place.cwd}
    if action.subagent is not None:
        for subagent in (action.subagent, *action.other_subagents):
            task = {"prompt": action.task, "description": text(given, "description")}
            yield "Task", task | {"subagent_type": _spellings(subagent)[-1]}
    elif name == "Grep":
        for file in action.files:
            where = {"file_path": place.resolve(file.path or "."), "glob": file.glob}
            yield name, {"pattern": text(given, "pattern"), **where}
    elif action.files and not action.mcp:
        yield from (_file_tool(call, file, place.resolve(file.path), read) for file in action.files)
    elif action.urls:
        yield from (("WebFetch", {"url": url}) for url in action.urls)
    elif action.command is None and name not in ("Read", "Write"):  # which have named no file
        yield name, given


def _file_tool(call: Call, file: File, path: str, read: Read) -> tuple[str, Fields]:
    if file.access != "write":
        return file.access.capitalize(), {"file_path": path}
    return "Write", {"file_path": path, "content": _written(call, file, path, read)}


def _written(call: Call, file: File, path: str, read: Read) -> str:
    """The whole file as it will be, as Cursor gives it. Failing that, the text that is added."""
    if not call.edits or isinstance(file, PatchedFile):
        return file.text
    content, given = read(path), mapping(call.payload, "tool_input")
    times = -1 if any(map(given.get, _REPLACING_ALL)) else 1
    if call.point.moment == "after":
        return content or file.text
    for old, new in call.edits:
        if not old or old not in content:
            return file.text
        content = content.replace(old, new, times)
    return content


def _with_tool(event: str, call: Call, place: DiskPlace, name: str, given: Fields) -> Fields:
    duration = {"duration": count(call.payload, "duration_ms")}
    if event in TOOL_EVENTS:
        tool = {"tool_name": name, "tool_input": given, "cwd": place.cwd}
        if event == "postToolUseFailure":
            how = {"failure_type": "error", "is_interrupt": call.interrupted}
            return tool | duration | how | {"error_message": call.output}
        return tool if event == "preToolUse" else tool | duration | {"tool_output": _result(call)}
    if name == "Shell":
        after = duration | {"output": _printed(call)} if event == "afterShellExecution" else {}
        return given | after | {"sandbox": False}
    if name == "Read":
        return given | {"attachments": []}
    if name == "Write":
        return {"file_path": given["file_path"], "edits": _edits(call, given["content"])}
    if name == "Task":
        return _subagent(call, given["subagent_type"]) | {
            "task": given["prompt"],
            "tool_call_id": call.call_id,
            "subagent_model": text(mapping(call.payload, "tool_input"), "model"),
        }
    after = duration | {"result_json": _result(call)} if event == "afterMCPExecution" else {}
    return _mcp(call, given) | after


def _edits(call: Call, content: str) -> list[Fields]:
    """The call's edits to the file with this content. Only a patch has several files."""
    edits = [edit for edit in call.edits if len(call.action.files) == 1 or edit[1] == content]
    return [{"old_string": old, "new_string": new} for old, new in edits or [("", content)]]


def _mcp(call: Call, given: Fields) -> Fields:
    mcp = call.action.mcp
    assert mcp is not None
    mcp_servers.describe(mcp, call.server_tables or ())
    where = {"url": mcp.url} if mcp.url else {"command": mcp.command}
    tool = {"tool_name": mcp.tool, "tool_input": lightjson.dumps(given)}
    return tool | where | {"mcp_server_name": mcp.server}


def _printed(call: Call) -> str:
    """What a command printed, without the report that an agent may put around it for the model."""
    field = _quirks(call.agent).printed_field
    shown = mapping(call.payload, "tool_response").get(field) if field else None
    return shown if isinstance(shown, str) else call.output


def _result(call: Call) -> str:
    """A tool's result, as JSON."""
    payload = call.payload
    if call.action.command is not None:
        code = {"exitCode": 0} if call.failed is False else {}
        return lightjson.dumps({"output": _printed(call), **code})
    if not call.action.mcp:
        return lightjson.dumps(payload.get("tool_response", call.output))
    whole = mapping(payload, "tool_response")
    blocks = (
        items(payload, "tool_response")
        or items(whole, "content")
        or items(whole, _quirks(call.agent).mcp_blocks_field)
    )
    blocks = blocks or [{"text": call.output or text(payload, "tool_response")}]
    # A block of text may come without a type.
    content = [{"type": "text"} | block for block in blocks if isinstance(block, dict)]
    return lightjson.dumps(
        {"content": content, "isError": bool(call.failed or whole.get("isError"))}
    )


def _subagent(call: Call, subagent: str) -> Fields:
    return {
        "subagent_id": text(call.payload, "agent_id") or call.call_id,
        "subagent_type": _spellings(subagent)[0],
        "parent_conversation_id": call.conversation,
    }


def _without_tool(event: str, call: Call) -> Fields:
    payload = call.payload
    said = text(payload, _quirks(call.agent).reply_field) or call.output
    stopped = {"status": "completed", "loop_count": call.loop_count}
    if event == "subagentStop":
        subagent = _subagent(call, text(payload, "agent_type"))
        return subagent | stopped | {"task": "", "summary": said, "modified_files": []}
    fields: dict[str, Fields] = {
        "beforeSubmitPrompt": {"prompt": call.action.prompt, "attachments": []},
        "stop": stopped,
        "afterAgentResponse": {"text": said},
        "sessionStart": {"is_background_agent": False},
        "sessionEnd": {"is_background_agent": False, "reason": text(payload, "reason")},
        "preCompact": {"trigger": text(payload, "trigger")},
    }
    return fields[event]
