import pytest

from policyhub.errors import Refused
from policyhub.fleet import groups
from tests.support.fleet import make_device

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
