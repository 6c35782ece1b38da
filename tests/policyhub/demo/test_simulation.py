import pytest

from agentclient.agents import registry
from policyhub.demo import simulation
from policyhub.devices import reassessment
from policyhub.fleet.models import Device
from policyhub.fleet.states import STATES
from policyhub.reports import coverage, findings
from policyhub.telemetry.models import Event
from policyhub.tools import listing, visibility
from policyhub.tools.filters import ToolFilter
from policyhub.tools.models import KINDS, DeviceTool
from tests.support.policies import publish
from tests.support.speaker import Speaker, later

pytestmark = pytest.mark.django_db


def test_the_simulated_fleet_fills_every_state_and_is_labelled(console):
    publish()
    real = Speaker("real").sync()
    simulation.load()
    summary = coverage.summary()
    assert all(summary.states[state] for state in STATES)
    assert summary.flags["simulated"] == summary.enrolled - 1
    assert [d.pk for d in Device.objects.exclude(name__startswith="sim-")] == [real.id]
    assert "simulated devices" in console("auditor").get("/").text
    assert (
        sum(findings.totals(30).outcomes.values()) == Event.objects.filter(kind="finding").count()
    )
    assert None not in coverage.trend(summary, 30).values()

    tools = listing.rows(ToolFilter.read({}).qs)
    assert {tool.kind for tool in tools} == set(KINDS)
    assert {tool.agent for tool in tools} == set(registry.NAMES)
    assert [(tool.name, tool.change) for tool in tools if tool.change] == [("tickets", "identity")]
    assert any(tool.approval and tool.calls for tool in tools)
    assert sum(tool.devices for tool in tools) == DeviceTool.objects.count()
    assert visibility.of_fleet().too_old


def test_it_has_other_matches_older_clients_and_uses_of_an_exemption(api):
    publish()
    publish("watch", more="mode: monitor")
    simulation.load()
    rules = findings.rule_use(30)
    assert sum(use.total for use in rules) > Event.objects.filter(kind="finding").count()
    assert rules[0].partial_findings
    [exemption] = api("auditor").get("/api/v1/exemptions/").json()["results"]
    assert exemption["uses"]["count"] == sum(use.exempted for use in rules) > 0


def test_it_loads_once_and_stands_still():
    publish()
    simulation.load(40)
    before = coverage.count().states
    simulation.load(40)
    publish(program="dd")
    with later(days=20):
        reassessment.reassess_due()
        assert coverage.count().states == before


def test_it_loads_with_no_policy():
    simulation.load(40)
    assert coverage.count().covered == 0
