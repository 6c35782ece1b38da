import pytest

from agentclient.features import FEATURES
from policyhub.accounts.audit import Actor
from policyhub.fleet.client_features import LATER_AGENTS
from policyhub.policies import publishing
from tests.support.pages import text_of
from tests.support.speaker import Speaker

pytestmark = pytest.mark.django_db


def test_the_agents_that_an_old_client_cannot_see_are_unknown(api, console):
    old = Speaker().sync(features=sorted(FEATURES - set(LATER_AGENTS.values())))
    new, unheard = Speaker().sync(features=sorted(FEATURES)), Speaker()
    rows = api("auditor").get("/api/v1/devices/?flag=agents-unknown").json()["results"]
    assert [row["id"] for row in rows] == [old.id]
    auditor = console("auditor")
    assert "On 1 device the client is too old" in text_of(auditor.get("/"))
    for speaker in (old, new, unheard):
        page = text_of(auditor.get(f"/devices/{speaker.id}/"))
        assert ("OpenCode unknown Its client is too old" in page) == (speaker is old)


def test_a_list_of_allowed_mcp_servers_is_enforcing_policy():
    text = "schema: 1\nname: a\nlayer: enterprise\nagent_settings: {only_listed_mcp_servers: true}"
    publishing.publish(Actor.system(), text)
    assert Speaker().sync().record.state == "installed"
