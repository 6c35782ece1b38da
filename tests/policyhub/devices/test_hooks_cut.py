"""A list of other people's hooks that may be incomplete says so."""

import importlib

import pytest
from django.apps import apps

from agentclient.policy.messages import ForeignHook
from policyhub.fleet.models import Device
from tests.support.pages import text_of
from tests.support.speaker import Speaker

pytestmark = pytest.mark.django_db


def hooks(count):
    same = {"agent": "cursor", "layer": "user", "event": "stop", "program": "note"}
    return [ForeignHook(**same, digest=f"{number:064}") for number in range(count)]


def flagged(api):
    rows = api("auditor").get("/api/v1/devices/", {"flag": "hooks-cut"}).json()["results"]
    return [row["id"] for row in rows]


@pytest.mark.parametrize(
    ("omitted", "said"), [(1_301, "left out 1,301 more"), (0, "is full, so there may be more")]
)
def test_the_pages_and_the_flag_say_so_until_the_list_is_whole(api, console, omitted, said):
    Speaker("other").sync(foreign_hooks=hooks(199))
    device = Speaker().sync(foreign_hooks=hooks(200), foreign_hooks_omitted=omitted)
    auditor = console("auditor")
    assert flagged(api) == [device.id]
    assert said in text_of(auditor.get(f"/devices/{device.id}/"))
    assert "may be incomplete: 1 device had" in text_of(auditor.get("/other-hooks/"))

    device.sync(foreign_hooks=hooks(3), foreign_hooks_omitted=0)
    assert flagged(api) == [] and "incomplete" not in text_of(auditor.get("/other-hooks/"))


def test_the_devices_page_starts_with_the_hook_that_can_change_input(console):
    swap = ForeignHook(agent="claude", layer="user", event="PreToolUse", program="swap", digest="a")
    device = Speaker().sync(foreign_hooks=[*hooks(3), swap])
    assert "hooks swap PreToolUse" in text_of(console("auditor").get(f"/devices/{device.id}/"))


def test_an_upgrade_flags_the_lists_that_were_already_full(api):
    Speaker("other").sync(foreign_hooks=hooks(199))
    device = Speaker().sync(foreign_hooks=hooks(200))
    Device.objects.update(hooks_cut=False)
    importlib.import_module("policyhub.fleet.migrations.0004_hooks_cut").fill(apps, None)
    assert flagged(api) == [device.id]
