import csv
import io
import json

import pytest

from agentclient.engine import built_in
from policyhub.reports.live_rules import BUILT_IN
from tests.support.pages import text_of
from tests.support.speaker import Speaker, finding

pytestmark = pytest.mark.django_db


def test_a_finding_names_its_server_and_tool_wherever_it_goes(api, console):
    named = finding(rule=built_in.UNLISTED_SERVER_RULE, mcp_server="=<b>", mcp_tool="close\x1b")
    Speaker().send(named, finding())
    client, names = api("auditor"), {"mcp_server": "=<b>", "mcp_tool": "close\ufffd"}
    for query in ({"mcp_server": "=<b>"}, {"mcp_tool": "close\ufffd"}, {"q": "CLOSE"}):
        [row] = client.get("/api/v1/events/", query).json()["results"]
        assert row.items() >= names.items()

    def export(kind):
        return client.get(f"/api/v1/reports/events/?format={kind}").getvalue().decode()

    first, second = (json.loads(line)["unmapped"] for line in export("ocsf").splitlines())
    assert first.items() >= names.items() and "mcp_server" not in second
    assert next(csv.DictReader(io.StringIO(export("csv"))))["mcp_server"] == "'=<b>"
    auditor = console("auditor")
    assert "MCP: =<b> close" in text_of(auditor.get("/findings/events/"))
    page = text_of(auditor.get(f"/findings/events/{row['id']}/"))
    assert "MCP server =<b>" in page and "a set has only_listed_mcp_servers" in page
    assert "no longer live" not in text_of(auditor.get("/findings/rules/?q=built-in"))
    assert BUILT_IN.keys() == built_in.MESSAGES.keys()


def test_an_amendment_keeps_the_server_that_only_one_hook_knew():
    speaker = Speaker()
    speaker.send(finding(reference="r1", verdict="ask", mcp_server="tickets", mcp_tool="close"))
    speaker.send(finding(rule="base/other", reference="r2", amends="r1", mcp_tool="close"))
    event = speaker.record.events.get()
    assert (event.rule, event.mcp_server) == ("base/other", "tickets")
