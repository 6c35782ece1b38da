import pytest

from policyhub.accounts.models import AuditEntry
from policyhub.errors import Refused
from policyhub.fleet import groups
from policyhub.fleet.models import Group
from tests.support.fleet import make_device
from tests.support.speaker import Speaker

pytestmark = pytest.mark.django_db


def test_the_server_adds_and_removes_groups_but_not_those_of_the_clients_configuration():
    device = make_device(groups=["eng", "pilot"])
    groups.configure(device, ["eng", "berlin"])
    groups.apply({device.pk: (["ops"], ["eng", "pilot", "berlin"])})
    device.refresh_from_db()
    assert device.groups == ["berlin", "eng", "ops"]


@pytest.mark.parametrize("name", ["", " eng", "a\nb", "x" * 101, "a\0"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(Refused, match="cannot name a group"):
        groups.ensure([name])


def test_a_device_makes_only_so_many_groups_and_each_is_audited(console):
    device = Speaker()
    for batch in range(3):
        device.check_in(groups=[f"g{batch}-{n}" for n in range(30)])
    assert Group.objects.count() == groups.MAX_NAMED_BY_DEVICE
    made = AuditEntry.objects.filter(action="group.create", actor=f"[device {device.id}]")
    assert made.count() == groups.MAX_NAMED_BY_DEVICE
    assert "may make no more groups" in console("auditor").get(f"/devices/{device.id}/").text
    groups.ensure(["g2-0"])
    assert device.check_in(client_version="1.1").groups == ["g2-0"]
