import pytest

from agentclient.policy.messages import Problem
from policyhub.accounts.models import AuditEntry
from policyhub.errors import Refused
from policyhub.fleet.models import Group
from policyhub.groups import membership
from tests.support.fleet import make_device
from tests.support.pages import markup_of
from tests.support.speaker import Speaker

pytestmark = pytest.mark.django_db


def test_the_server_adds_and_removes_groups_but_not_those_of_the_clients_configuration():
    device = make_device(groups=["eng", "pilot"])
    membership.set_configured(device, ["eng", "berlin"])
    membership.apply({device.pk: (["ops"], ["eng", "pilot", "berlin"])})
    device.refresh_from_db()
    assert device.groups == ["berlin", "eng", "ops"]


@pytest.mark.parametrize("name", ["", " eng", "a\nb", "x" * 101, "a\0"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(Refused, match="cannot name a group"):
        membership.ensure([name])


def test_a_device_makes_only_so_many_groups_and_each_is_audited(console):
    device = Speaker()
    for batch in range(3):
        device.check_in(groups=[f"g{batch}-{n}" for n in range(30)])
    assert Group.objects.count() == membership.MAX_NAMED_BY_DEVICE
    made = AuditEntry.objects.filter(action="group.create", actor=f"[device {device.id}]")
    assert made.count() == membership.MAX_NAMED_BY_DEVICE
    assert "may make no more groups" in markup_of(console("auditor").get(f"/devices/{device.id}/"))
    membership.ensure(["g2-0"])
    assert len(device.check_in(client_version="1.1").groups) == 30
    assert [it.group.name for it in device.record.memberships.all()] == ["g2-0"]


def test_a_configured_group_that_has_no_row_outlasts_the_servers_moves():
    device = Speaker()
    names = [f"g{n:02}" for n in range(membership.MAX_NAMED_BY_DEVICE + 1)]
    device.check_in(groups=names)
    assert membership.not_listed_in(device.record, names) == names[-1:]
    membership.apply({device.id: (["ops"], names[-1:])})
    assert device.record.groups == [*names, "ops"]
    assert membership.configured([device.id])[device.id] == set(names)
    assert device.check_in(groups=[]).groups == ["ops"]


def test_a_failing_problem_is_not_cut_off_behind_warnings():
    warnings = [Problem(code="odd", detail=str(number)) for number in range(60)]
    device = Speaker().sync(problems=[*warnings, Problem(code="bad", detail="", failing=True)])
    assert device.record.state == "failing"
