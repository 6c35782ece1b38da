"""The names of MCP servers in findings and counts."""

import json

import pytest

from agentclient.agents import registry
from agentclient.agents.intent import Intent
from agentclient.ledger import chain, intake, mcp_calls
from agentclient.policy import tool_names
from agentclient.policy.messages import MAX_CALLED_SERVERS
from tests.support.calls import chained, spool_call
from tests.support.policy import ScratchDevice, rule


def take(machine, servers, *, flush=True):
    intake.read_spools(machine, "ab", with_subjects=False, flush=flush, with_tools=True)
    intake.name_servers(machine, servers, flush=flush)


def calls(machine):
    return [event["mcp_calls"] for event in chained(machine) if "mcp_calls" in event]


def named(machine):
    return [(it.get("mcp_server"), it.get("mcp_tool")) for it in chained(machine, "finding")]


@pytest.mark.parametrize("agent", registry.NAMES)
def test_every_hook_of_a_call_makes_one_count_and_one_finding_with_the_listed_name(agent, tmp_path):
    device = ScratchDevice(tmp_path).enforce(rule("mcp", action="record"))
    intent = Intent("mcp", "close", cwd=str(device.workspace), server="my-tickets.v2")
    for payload in registry.load(agent).payloads(intent) * 2:
        device.send(json.dumps(payload).encode(), agent=agent)
    take(device.machine, {agent: {"my-tickets.v2", "other"}})
    assert calls(device.machine) == [{"my-tickets.v2": 1}]
    assert named(device.machine) == [("my-tickets.v2", "close")]


@pytest.mark.parametrize(
    ("agent", "server", "tool", "expected"),
    [
        ("codex", "git_hub", "x", ("git-hub", "x")),
        ("codex", "a_b", "x", ("a_b", "x")),
        ("claude", "plugin_p_s", "x", ("plugin:p:s", "x")),
        ("copilot", "git", "hub-list-all", ("git-hub", "list-all")),
        ("cursor", "project-0-shop-git-hub", "x", ("git-hub", "x")),
        ("copilot", "git", "log", ("git", "log")),
        ("gemini", "git", "hub_list", ("git", "hub_list")),
        ("cursor", "user-git-hub", "x", ("git-hub", "x")),
        ("cursor", "not-git-hub", "x", ("not-git-hub", "x")),
    ],
)
def test_a_mangled_name_is_mended_only_where_there_is_no_doubt(agent, server, tool, expected):
    known = {"git", "git-hub", "a-b", "a.b", "plugin:p:s"}
    assert tool_names.of_call(agent, server, tool, known) == expected


def test_a_call_counts_when_its_server_is_named_a_round_later(machine):
    spool_call(machine, rule=None, mcp_tool="close")
    take(machine, {}, flush=False)
    for _ in range(2):
        spool_call(machine, rule=None, mcp_server="tickets", mcp_tool="close")
        take(machine, {}, flush=False)
    assert calls(machine) == []
    take(machine, {})
    assert calls(machine) == [{"tickets": 1}]


def test_switching_off_takes_the_names_out_of_all_that_was_not_yet_offered(machine):
    spool_call(machine, "offered", mcp_server="first", mcp_tool="close")
    take(machine, {}, flush=False)
    with chain.writing(machine) as ledger:
        offered = ledger.offer(10)
    spool_call(machine, "queued", mcp_server="zqx", mcp_tool="zqx")
    take(machine, {})
    spool_call(machine, "queued", rule="base/milder", mcp_server="zqx", mcp_tool="zqx")
    spool_call(machine, "counted", rule=None, mcp_server="zqx", mcp_tool="zqx")
    take(machine, {}, flush=False)
    assert any("amendment" in event for event in chained(machine))
    count = len(chained(machine))
    intake.name_servers(machine, None, flush=False)
    intake.name_servers(machine, {}, flush=True)
    assert "zqx" not in json.dumps(chained(machine))
    with chain.reading(machine) as ledger:
        assert (ledger.verify(), [*ledger.links(limit=1)]) == (count, offered)


def test_without_the_setting_records_give_no_names(machine):
    spool_call(machine, mcp_server="zqx", mcp_tool="zqx")
    intake.read_spools(machine, "ab", with_subjects=False, flush=True)
    intake.name_servers(machine, {}, flush=True)
    assert (named(machine), calls(machine)) == ([(None, None)], [])


def test_many_long_names_make_small_events_and_a_gap_for_the_rest(machine):
    for number in range(mcp_calls.MAX_TALLIES + 3):
        spool_call(machine, str(number), rule=None, mcp_server=f"{number}" + "\U0001f600" * 250)
    take(machine, {})
    assert {len(each) for each in calls(machine)} == {MAX_CALLED_SERVERS}
    assert sum(map(len, calls(machine))) == mcp_calls.MAX_TALLIES
    assert [gap["dropped"] for gap in chained(machine, "gap")] == [3]
    with chain.reading(machine) as ledger:
        assert max(len(link.body.encode()) for link in ledger.links()) < 16 * 1024
