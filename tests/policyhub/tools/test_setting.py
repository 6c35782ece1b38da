import time

import pytest
from django.utils import timezone

from agentclient.policy import messages as m
from policyhub.policies import changes, delivery, index, review, settings
from policyhub.policies.models import Configuration
from policyhub.signing import repository
from policyhub.telemetry.models import Event, Measure, Tally
from policyhub.tools import tasks
from policyhub.tools.models import DeviceList, DeviceTool, Tool
from tests.support.pages import Form
from tests.support.policies import publish
from tests.support.speaker import Speaker, finding, tool

pytestmark = pytest.mark.django_db


def send_names(speaker):
    today = str(timezone.now().date())
    calls = m.Counts(time=int(time.time()), day=today, agent="cursor", mcp_calls={"tickets": 3})
    assert speaker.send(finding(mcp_server="tickets", mcp_tool="close"), calls).stored == 2


def names():
    calls = Tally.objects.filter(measure=Measure.MCP_CALLS).values_list("key", "count")
    return set(Event.objects.values_list("mcp_server", "mcp_tool")), list(calls)


def test_a_new_install_has_it_on_and_keeps_it_through_a_publish(api):
    assert api("admin").get("/api/v1/settings/").json()["collect_tools"] is True
    assert delivery.current().collects_tools
    publish()
    assert delivery.current().collects_tools


def test_an_index_without_it_stays_so_until_a_reviewed_change(api, console, actor):
    with repository.locked():
        Configuration.objects.update(settings={})
        index.publish()
    client = api("admin")
    assert client.get("/api/v1/settings/").json()["collect_tools"] is False
    Form(console("admin"), "/settings/", "Save").send(linger_ms=7)
    assert "collect_tools" not in delivery.current().index["settings"]
    settings.require_approvals(actor("admin"), True)
    assert client.patch("/api/v1/settings/", {"collect_tools": True}).status_code == 202
    assert not delivery.current().collects_tools
    review.approve(actor("approver"), changes.waiting().get())
    assert delivery.current().collects_tools


def test_turning_it_off_deletes_what_was_collected_and_nothing_more_is_taken(actor):
    speaker = Speaker().has(tool())
    send_names(speaker)
    assert names() == ({("tickets", "close")}, [("tickets", 3)])
    waiting = Speaker()
    assert waiting.check_in(tools_digest="b" * 64).wants_tools

    settings.propose(actor("admin"), {"collect_tools": False})
    assert names() == ({("", "")}, [])
    tasks.drop_lists()
    assert not waiting.check_in().wants_tools and not speaker.check_in().wants_tools
    assert speaker.post("tools", m.ToolList(tools=[tool()])).status_code == 204
    send_names(speaker)
    assert names() == ({("", "")}, [])
    assert not any(model.objects.exists() for model in (Tool, DeviceTool, DeviceList))

    settings.propose(actor("admin"), {"collect_tools": True})
    speaker.pull(), speaker.has(tool())
    assert Tool.objects.get().devices == 1
