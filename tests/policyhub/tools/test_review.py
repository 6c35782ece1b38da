import csv
import io
import json
import time
import zipfile

import pytest
from django.utils import timezone

from agentclient.policy import messages as m
from policyhub.accounts.models import AuditEntry
from policyhub.devices import lifecycle
from policyhub.exports import alerts
from policyhub.exports.evidence import export
from policyhub.exports.models import Alert
from policyhub.inventory.models import Asset, Source
from policyhub.operations.tasks import apply_retention
from policyhub.policies import settings
from policyhub.tools import approvals, tasks
from policyhub.tools.models import Approval, Tool
from tests.support.pages import Form, text_of
from tests.support.speaker import Speaker, later, tool

pytestmark = pytest.mark.django_db


def listed(client, query=""):
    return client.get(f"/api/v1/tools/?{query}").json()["results"]


def report(client, query=""):
    return client.get(f"/api/v1/reports/tools/?{query}").getvalue().decode()


def test_the_report_counts_each_device_once_and_only_those_that_count(api, actor):
    notes = {"kind": "skill", "identity": ""}
    Speaker().has(tool(), tool("=notes", **notes), tool("=notes", **notes, digest="b"))
    Speaker().has(tool())
    lifecycle.change(actor("operator"), Speaker().has(tool(), tool("gone")).record, "retire")
    client, same = api("auditor"), {"agent": "cursor", "version": "", "status": "unreviewed"}
    assert json.loads(report(client)) == {
        "tools": [
            {"kind": "mcp", "name": "tickets", "identity": "mcp.example.com", "devices": 2} | same,
            {"name": "=notes", "devices": 1} | notes | same,
        ]
    }
    assert report(client, "format=csv&kind=skill").splitlines() == [
        "kind,name,agent,identity,version,devices,status",
        "skill,'=notes,cursor,,,1,unreviewed",
    ]
    assert report(client, "format=csv&sort=devices").splitlines()[1].startswith("skill")
    assert [row["name"] for row in listed(client, "sort=-devices")] == ["tickets", *["=notes"] * 2]
    assert len(listed(client, "q=EXAMPLE")) == 1 and listed(client, "agent=claude") == []
    assert "Use one of" in client.get("/api/v1/tools/?kind=hook").json()["detail"]
    [row] = listed(client, "kind=mcp")
    assert client.get(f"/api/v1/devices/?tool={row['id']}").json()["count"] == 2


def test_an_approval_outlasts_a_version_and_not_a_digest_or_an_identity(api, console):
    speaker, client = Speaker().has(tool(version="1")), api("admin")
    body = {"tool": Tool.objects.get().pk, "note": "SEC-1"}
    assert api("author").post("/api/v1/tool-approvals/", body).status_code == 403
    made = [client.post("/api/v1/tool-approvals/", body).json() for _ in range(2)]
    assert made[0] == made[1] and made[0]["identity"] == "mcp.example.com"
    for now, status, says in [
        (tool(version="2"), "approved", "SEC-1"),
        (tool(digest="b" * 64), "unreviewed", f"Digest {'a' * 64} {'b' * 64}"),
        (tool(identity="<b>.net"), "unreviewed", "Identity mcp.example.com <b>.net"),
        (tool(agent="claude"), "unreviewed", "Approve"),
        (tool(), "approved", "Withdraw"),
    ]:
        speaker.has(now)
        [row] = listed(client)
        assert row["status"] == status and listed(client, f"status={status}") == [row]
        is_changed = status == "unreviewed" and now.agent == "cursor"
        assert bool(row["changed_from"]) == bool(listed(client, "status=changed")) == is_changed
        assert says in text_of(console("approver").get(f"/tools/{row['id']}/"))
    assert client.delete(f"/api/v1/tool-approvals/{made[0]['id']}/").status_code == 204
    assert listed(client)[0]["status"] == "unreviewed"
    trail = AuditEntry.objects.filter(action__startswith="tool.").order_by("id")
    assert [entry.action for entry in trail] == ["tool.approve", "tool.withdraw"]
    assert "a" * 64 in trail[0].after_json


def test_a_stale_page_approves_nothing_that_changed_meanwhile(console):
    speaker, client = Speaker().has(tool()), console("approver")
    stale = Form(client, "/tools/", "Approve")
    speaker.has(tool(identity="other.example.net"))
    assert "Nothing was approved" in text_of(stale.send()) and not Approval.objects.exists()
    page = Form(client, "/tools/?kind=mcp", "Approve").send()
    assert page.redirect_chain == [("/tools/?kind=mcp", 302)]
    assert Approval.objects.get().identity == "other.example.net"
    first, second = (Form(client, "/tools/", "Withdraw") for _ in range(2))
    assert first.send(back="//example.net/tools/").redirect_chain == [("/tools/", 302)]
    assert "withdrawn already" in text_of(second.send())


def test_a_change_alerts_once_for_a_name_and_can_be_switched_off(api, actor):
    def firing():
        alerts.open_and_resolve()
        return [alert.title for alert in Alert.objects.filter(kind="tool", resolved=None)]

    def approve_all():
        for one in Tool.objects.filter(devices__gt=0):
            approvals.approve(actor("admin"), one.pk)

    name = "é" * 200
    speaker = Speaker().has(tool(name), tool(name, agent="claude"), tool(name, digest="known"))
    for one in Tool.objects.exclude(digest="known"):
        approvals.approve(actor("admin"), one.pk)
    Speaker().has(tool(name), tool("new"))
    assert firing() == []
    speaker.has(tool(name, digest="b"), tool(name, agent="claude", digest="c"))
    assert firing() == [f"MCP server {name} has changed since it was approved"]
    client = api("admin")
    for body in ({"changed_tools": False}, {}):
        client.put("/api/v1/alerts/settings/", {"coverage_below": 0} | body)
        assert firing() == []
    client.put("/api/v1/alerts/settings/", {"coverage_below": 0, "changed_tools": True})
    assert firing()
    approve_all()
    assert firing() == []


def test_calls_count_for_the_server_that_the_name_has_on_that_device(api):
    def call(speaker, count):
        day = str(timezone.now().date())
        counts = m.Counts(time=int(time.time()), day=day, agent="cursor")
        counts.mcp_calls = {"tickets": count}
        speaker.send(counts)
        rows = listed(api("auditor"))
        return {row["identity"]: (row["calls"], row["unclear_calls"]) for row in rows}

    assert call(Speaker().has(tool()), 5) == {"mcp.example.com": (5, 0)}
    assert call(Speaker(), 1) == {"mcp.example.com": (6, 0)}
    assert call(Speaker().has(tool(identity="x")), 2) == {"mcp.example.com": (5, 1), "x": (2, 1)}


def test_it_says_which_devices_cannot_be_seen(api, console):
    auditor, client = console("auditor"), api("auditor")
    assert "Enroll a device" in text_of(auditor.get("/tools/"))
    old, silent, cut, whole, outdated = (Speaker() for _ in range(5))
    old.check_in(features=["context"])
    cut.has(tool(), omitted=3), whole.has(tool("<i>mine")), outdated.has(tool())
    outdated.check_in(tools_digest="b" * 64)
    Asset.objects.create(source=Source.objects.create(name="mdm"), name="absent")
    assert client.get("/api/v1/tools/visibility/").json() == {
        "collecting": True,
        "devices": 6,
        "complete": 1,
        "too_old": 1,
        "unreported": 2,
        "cut": 1,
        "missing": 1,
    }
    assert "5 of 6 devices may have tools that are not listed" in text_of(auditor.get("/tools/"))
    for state, speakers, says in [
        ("too-old", [old], "too old to list them"),
        ("unreported", [silent, outdated], "has not reported its present list"),
        ("cut", [cut], "left out 3"),
        ("complete", [whole], "<i>mine"),
    ]:
        rows = client.get(f"/api/v1/devices/?tools={state}").json()["results"]
        assert {row["id"] for row in rows} == {speaker.id for speaker in speakers}
        assert says in text_of(auditor.get(f"/devices/{speakers[-1].id}/"))


def test_while_it_is_off_nothing_is_shown_and_approvals_wait(api, console, actor):
    def evidence():
        today = timezone.now().date()
        archive = zipfile.ZipFile(io.BytesIO(export.download(admin, today, today).getvalue()))
        return "tools.csv" in archive.namelist() and archive.read("tools.csv").decode()

    speaker, admin, client = Speaker().has(tool()), actor("admin"), api("admin")
    pk = Tool.objects.get().pk
    approvals.approve(admin, pk)
    [row] = csv.DictReader(io.StringIO(evidence()))
    assert (row["name"], row["status"], row["approved_by"]) == ("tickets", "approved", "admin")

    settings.propose(admin, {"collect_tools": False})
    assert json.loads(report(client)) == {"tools": []} and not evidence()
    for path in ("tools/", "tool-approvals/", f"devices/?tool={pk}"):
        assert client.get(f"/api/v1/{path}").json()["count"] == 0
    assert console("admin").get(f"/tools/{pk}/").status_code == 404
    for path in ("/tools/", f"/devices/{speaker.id}/"):
        page = text_of(console("admin").get(path))
        assert "ools are not collected" in page and "tickets" not in page
    tasks.drop_lists()
    settings.propose(admin, {"collect_tools": True})
    speaker.pull(), speaker.has(tool())
    assert [row["status"] for row in listed(client)] == ["approved"]


def test_a_tool_that_no_device_has_is_forgotten_in_time():
    Speaker().has(tool("gone"), tool("kept")).has(tool("kept"))
    apply_retention()
    assert Tool.objects.count() == 2
    with later(days=91):
        apply_retention()
    assert Tool.objects.get().name == "kept"
