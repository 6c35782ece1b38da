from collections import Counter

import pytest

from policyhub.policies.stages import Stage, bucket
from tests.support.policies import publish, set_text, stable_number
from tests.support.speaker import Speaker

SET = "/api/v1/sets/base/"


def test_a_draft_is_published_only_at_the_revision_that_was_read(api):
    client = api("author")
    read = client.post("/api/v1/sets/", {"name": "base", "text": set_text()}).json()["revision"]
    edit = {"text": set_text(program="dd"), "revision": read}
    newer = client.put(f"{SET}draft/", edit).json()["revision"]
    stale = client.post(f"{SET}publish/", {"revision": read})
    assert (stale.status_code, stale.json()["code"], stable_number()) == (409, "stale-draft", None)
    states = [client.post(f"{SET}publish/", {"revision": newer}).json()["state"] for _ in range(2)]
    assert states == ["published", "unchanged"]


def test_a_rollback_that_is_sent_twice_goes_back_once(api):
    for program in ("rm", "dd", "mv"):
        publish(program=program)
    client = api("author")
    assert [client.post(f"{SET}rollback/", {"undo": 3}).status_code for _ in range(2)] == [200, 409]
    assert Speaker().pull() == {"base": 2}


@pytest.mark.parametrize("number", [2, 3, 9])
def test_a_rollback_goes_only_to_an_earlier_release_that_everyone_had(api, number):
    publish()
    publish(program="dd", stage=Stage((), 10))
    publish(program="mv")
    assert api("author").post(f"{SET}rollback/", {"to": number}).status_code == 409
    assert stable_number() == 3


def test_a_retired_set_leaves_devices_and_returns_with_its_next_number(api):
    publish()
    client, device = api("author"), Speaker()
    assert [client.post(f"{SET}retire/").status_code for _ in range(2)] == [200, 409]
    assert device.pull() == {} and client.delete(SET).status_code == 409
    publish()
    assert device.pull() == {"base": 2} and client.get(SET).json()["retired"] is None


def test_a_revoked_device_still_holds_its_release_and_is_offered_none(api):
    publish()
    revoked, behind = Speaker(), Speaker()
    revoked.pull()
    behind.pull()
    api("operator").post(f"/api/v1/devices/{revoked.id}/revoke/")
    publish(program="dd")
    rows = api("auditor").get(f"{SET}holdings/").json()
    assert [(row["release"], row["offered"], row["held"]) for row in rows] == [(2, 1, 0), (1, 0, 2)]


def test_the_holdings_of_a_percentage_are_what_devices_then_take(api):
    publish()
    publish("team")
    devices = [Speaker() for _ in range(4)]
    middle = sorted(bucket("base", str(device.id)) for device in devices)[2]
    publish(program="dd", stage=Stage((), max(middle, 1)))
    taken = Counter(device.pull()["base"] for device in devices)
    rows = api("auditor").get(f"{SET}holdings/").json()
    assert [(row["release"], row["offered"], row["held"]) for row in rows] == [
        (number, taken[number], taken[number]) for number in (2, 1)
    ]


def test_a_shut_out_device_and_one_outside_the_sets_groups_are_offered_nothing(api):
    revoked, _ = Speaker(groups=["web"]), Speaker()
    publish(more="groups: [web]")
    client = api("operator")
    client.post(f"/api/v1/devices/{revoked.id}/revoke/")
    assert not client.get(f"/api/v1/devices/{revoked.id}/").json()["offered"]
    assert [row["offered"] for row in client.get(f"{SET}holdings/").json()] == [0]
