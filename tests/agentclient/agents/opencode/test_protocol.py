"""What the gate makes of the plugin's payloads. The real ones: e2e/test_real_opencode.py."""

import pytest

from agentclient.agents import grades
from agentclient.agents.opencode import protocol
from tests.support.policy import rule


def read(tool, given, os="linux", event="tool.execute.before", **fields):
    payload = {"hook_event_name": event, "cwd": "/shop/src", "worktree": "/shop"}
    return protocol.read(payload | {"tool_name": tool, "tool_input": given} | fields, os)


PATCH = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-old\n+new\n*** End Patch"
EDITS = [{"oldString": "a", "newString": "b"}, {"oldString": "c", "newString": "d"}]


@pytest.mark.parametrize(
    ("tool", "given", "expected"),
    [
        ("lsp", {"filePath": "a"}, [("read", "a", "", False)]),
        ("write", {"filePath": "a", "content": "all"}, [("write", "a", "all", True)]),
        ("edit", {"filePath": "a", **EDITS[0]}, [("write", "a", "b", False)]),
        ("edit", {"filePath": "a", "oldString": "", "newString": "b"}, [("write", "a", "b", True)]),
        ("multiedit", {"filePath": "a", "edits": EDITS}, [("write", "a", "b\nd", False)]),
        ("grep", {"pattern": "key"}, [("read", "/shop/src", "", False)]),
        (
            "patch",
            {"patchText": PATCH},
            [("delete", "a", "", False), ("write", "a", "", False), ("write", "b", "new", True)],
        ),
    ],
)
def test_a_tool_names_its_files(tool, given, expected):
    files = read(tool, given).action.files
    assert [(it.access, it.path, it.text, it.replaces) for it in files] == expected


@pytest.mark.parametrize("tool", ["bash", "read", "edit", "apply_patch", "webfetch", "task"])
def test_a_call_without_its_subject_is_a_fault(tool):
    assert read(tool, {}).fault


@pytest.mark.parametrize(
    ("shell", "dialect"),
    [(r"C:\Program Files\Git\bin\bash.exe", "bash"), ("CMD.EXE", "cmd"), (None, "")],
)
def test_a_command_on_windows_is_read_in_the_language_of_the_users_shell(shell, dialect):
    assert read("bash", {"command": "dir"}, "windows", shell=shell).action.dialect == dialect


def test_the_workspace_is_the_repository_or_else_the_folder():
    assert read("glob", {}).roots == ["/shop"]
    assert read("glob", {}, worktree="/").roots == ["/shop/src"]


def test_a_servers_name_is_taken_off_its_tools_but_cannot_disguise_a_built_in_one():
    server = {"name": "my.docs_v2", "url": "https://docs.example.com"}
    mcp = read("my_docs_v2_find_page", {}, mcp_server=server).action.mcp
    assert (mcp.server, mcp.tool, mcp.url) == ("my.docs_v2", "find_page", server["url"])
    patch = read("apply_patch", {"patchText": PATCH}, mcp_server={"name": "apply"}).action
    assert patch.files and patch.mcp is None
    assert read("list_mcp_resources", {}, mcp_server={"name": "list"}).action.mcp is None


@pytest.mark.parametrize(("code", "failed"), [(0, False), (2, True), (None, True)])
def test_a_command_has_failed_unless_it_exited_with_0(code, failed):
    result = {"output": "text", "exit": code}
    call = read("bash", {"command": "make"}, event="tool.execute.after", tool_response=result)
    assert (call.failed, call.output) == (failed, "text")


@pytest.mark.parametrize("action", ["deny", "ask"])
def test_no_rule_is_graded_enforced_since_a_flag_skips_the_plugin(action):
    level, why = grades.grade(rule("shell", program="old", action=action), "opencode")
    assert level == "best-effort" and "--pure" in why and "OPENCODE_PURE" in why
