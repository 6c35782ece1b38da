import gzip
import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agentclient.policy import messages as m
from policyhub.accounts.audit import Actor
from policyhub.devices import lifecycle
from policyhub.fleet.models import Device
from policyhub.tools import lists, tasks
from policyhub.tools.models import DeviceList, DeviceTool, Tool
from tests.support.speaker import Speaker, tool, versions_in

pytestmark = pytest.mark.django_db


def counts():
    return dict(Tool.objects.values_list("name", "devices"))


def test_a_list_is_asked_for_until_it_has_come_and_asking_costs_no_query(django_assert_num_queries):
    speaker, listed = Speaker(), m.ToolList(tools=[tool()])
    first = speaker.check_in()
    assert not first.wants_tools
    for wanted in (True, False):
        assert speaker.check_in(tools_digest=listed.digest).wants_tools is wanted
        with django_assert_num_queries(1):
            assert speaker.check_in(versions_in(first)).wants_tools is wanted
        assert speaker.post("tools", listed).status_code == 204
    assert counts() == {"tickets": 1}
    assert speaker.check_in(tools_digest="b" * 64).wants_tools


def test_a_new_list_changes_only_what_differs():
    speaker = Speaker().has(tool("kept"), tool("dropped"))
    Speaker().has(tool("dropped"))
    kept = DeviceTool.objects.values().get(tool__name="kept")
    speaker.has(tool("kept"), tool("new"))
    assert counts() == {"kept": 1, "dropped": 1, "new": 1}
    assert DeviceTool.objects.values().get(tool__name="kept") == kept
    speaker.has()
    assert counts() == {"kept": 0, "dropped": 1, "new": 0}


def test_a_later_clients_list_is_taken_once_without_what_is_unknown():
    known = {"kind": "skill", "name": "notes", "agent": "later", "publisher": "x"}
    body = json.dumps({"tools": [known, known, known | {"kind": "model"}]}).encode()
    speaker = Speaker()
    assert speaker.check_in(tools_digest=hashlib.sha256(body).hexdigest()).wants_tools
    speaker.post("tools", gzip.compress(body), **{"Content-Encoding": "gzip"})
    assert not speaker.check_in().wants_tools
    assert list(Tool.objects.values_list("kind", "agent", "devices")) == [("skill", "later", 1)]


def test_text_is_cut_and_made_printable():
    long = "é" * 500
    Speaker().has(tool("a\0\x1b\u202eb", agent=long, identity=long, version=long, digest=long))
    stored = Tool.objects.get()
    assert (stored.name, stored.identity) == ("a\ufffd\ufffd\ufffdb", long[:200])


def test_a_list_past_a_limit_is_refused_and_the_last_one_stays():
    full = [tool(f"t{number}") for number in range(m.MAX_TOOLS)]
    speaker = Speaker().has(*full)
    for body, status, why in [
        (m.ToolList(tools=[*full, tool()]), 413, "at most 1,000 tools"),
        (b" " * 5_000_000, 413, "at most 4 MB"),
        (m.ToolList(omitted=2**40), 400, "omitted"),
        (b'{"tools": [{"kind": "mcp"}]}', 400, "name"),
    ]:
        response = speaker.post("tools", body)
        assert response.status_code == status and why in response.json()["detail"]
    speaker.credential = "other"
    assert speaker.post("tools", m.ToolList()).status_code == 401
    assert DeviceTool.objects.count() == m.MAX_TOOLS


def test_retired_superseded_and_deleted_devices_stop_counting_and_revoked_ones_do_not():
    retired, revoked, superseded, deleted = (Speaker().has(tool()) for _ in range(4))
    lifecycle.change(Actor.system(), retired.record, "retire")
    lifecycle.change(Actor.system(), revoked.record, "revoke")
    Speaker(serial=superseded.identity.serial)
    Device.objects.filter(pk=deleted.id).delete()
    tasks.drop_lists()
    assert counts() == {"tickets": 1} and DeviceList.objects.get().pk == revoked.id
    lifecycle.change(Actor.system(), retired.record, "reinstate")
    retired.has(tool()), superseded.has(tool())
    assert counts() == {"tickets": 3} and DeviceTool.objects.count() == 3


@pytest.mark.django_db(transaction=True)
def test_devices_that_send_the_same_new_tools_at_once_are_each_counted():
    devices = [Speaker().record for _ in range(6)]
    tools = [tool(f"t{number}") for number in range(30)]
    together = threading.Barrier(len(devices))

    def send(at):
        try:
            together.wait()
            for some in (tools[at % 2 :: 2], tools[1 - at % 2 :: 2], tools):
                lists.receive(devices[at], m.ToolList(tools=some), "digest")
            if at < 2:
                lists.drop([devices[at].pk])
        finally:
            connection.close()

    with ThreadPoolExecutor(len(devices)) as pool:
        list(pool.map(send, range(len(devices))))
    assert counts() == {one.name: 4 for one in tools} and DeviceTool.objects.count() == 120


def test_the_route_is_in_the_openapi_document():
    route = Speaker().get("schema").json()["paths"]["/device/v1/tools"]["post"]
    assert "204" in route["responses"] and "ToolList" in json.dumps(route["requestBody"])
