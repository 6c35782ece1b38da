"""The exemptions that a device's page lists, and whether it says that the device holds them."""

import pytest

from tests.support.pages import text_of
from tests.support.policies import exempt, publish
from tests.support.speaker import Speaker, later
from tests.support.trust import go_offline


@pytest.fixture
def device(db):
    publish()
    return Speaker(groups=["web"])


@pytest.fixture
def page(device, console):
    return lambda: text_of(console("auditor").get(f"/devices/{device.id}/"))


def test_it_is_held_from_the_next_sync_until_it_expires(device, page):
    device.pull()
    exempt(group="web")
    assert "The device does not hold it." in page()
    device.pull()
    assert "through the group web" in page() and "The device holds it." in page()
    with later(days=2):
        assert "through the group web" not in page()


def test_a_revoked_one_is_listed_until_the_device_has_dropped_it(device, page, api):
    exemption = exempt(group="web").exemption
    device.pull()
    api("author").post(f"/api/v1/exemptions/{exemption.pk}/revoke/")
    assert "The device holds it." in page()
    device.pull()
    assert "through the group web" not in page()


def test_one_that_awaits_the_signature_is_listed_and_not_held(device, page, actor, tmp_path):
    go_offline(tmp_path, actor("admin"))
    exempt(group="web")
    device.pull()
    assert "awaits signature The device does not hold it." in page()
