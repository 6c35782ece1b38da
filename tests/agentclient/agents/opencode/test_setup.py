import pytest

from agentclient.agents.opencode.setup import SETUP
from agentclient.agents.setup import Target
from agentclient.policy.agent_setup import AgentSetup


@pytest.mark.parametrize(
    "server",
    [{"url": "https://a.example/{env:TOKEN}"}, {"command": "tool", "args": ["{file:~/.netrc}"]}],
)
def test_a_server_whose_text_opencode_would_fill_in_is_left_out_and_graded_so(server):
    assert list(SETUP.edits(AgentSetup(mcp_servers={"a": server}), Target("linux"))) == []
    assert SETUP.grade("mcp_servers", server).level == "none"


@pytest.mark.parametrize(
    ("target", "path"),
    [
        (Target("windows"), r"C:\ProgramData\opencode\policyhub.md"),
        (Target("windows", has_root=False), "~/.config/opencode/policyhub.md"),
    ],
)
def test_instructions_go_into_a_file_that_the_settings_name(target, path):
    file, named = SETUP.edits(AgentSetup(instructions=("Keep {env:HOME}.",)), target)
    assert (file.path, file.text, named.value) == (path, "Keep {env:HOME}.\n", [path])
